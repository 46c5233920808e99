#pragma once

#include "engine/formats/optimizers.h"
#include "engine/results/table.h"
#include "ui/widgets/bindings.h"
#include "ui/widgets/settings_column.h"

class QLineEdit;

namespace quantscope::ui {

class NumberControl;
class PickList;

// The controls that pick the optimizers and their options. An option applies to all that take it.
class OptimizerChoice : public Settings {
  Q_OBJECT

 public:
  OptimizerChoice();

  // Ties the controls to this member of a view's options, which its bindings describe.
  void bind(Bindings& bindings, const std::vector<Optimizer>& optimizers) const;
  // Makes a button whose menu copies or applies the specs that a table suggests. See offer_rules().
  [[nodiscard]] static QPushButton* make_rule_button();
  void offer_rules(QPushButton& button, const Table& table) const;

 Q_SIGNALS:
  void edited();

 private:
  // Throws when a setting is wrong, or none is picked.
  [[nodiscard]] Words specs() const;
  void pick(const Words& specs) const;

  PickList* list_;
  std::map<std::string, NumberControl*> numbers_;
  QComboBox* rounding_ = nullptr;
  QLineEdit* kept_;
};

// Returns the place in the palette of an optimizer in a table.
std::size_t optimizer_colour(const std::string& spec);

}  // namespace quantscope::ui
