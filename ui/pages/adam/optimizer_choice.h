#pragma once

#include "engine/formats/optimizers.h"
#include "ui/widgets/bindings.h"
#include "ui/widgets/settings_column.h"

namespace quantscope::ui {

class NumberControl;
class PickList;

// The controls that pick the optimizers and their options.
class OptimizerChoice : public Settings {
  Q_OBJECT

 public:
  OptimizerChoice();

  // Ties the controls to this member of a view's options, which its bindings describe.
  void bind(Bindings& bindings, const std::vector<Optimizer>& optimizers) const;

 Q_SIGNALS:
  void edited();

 private:
  // Throws when a setting is wrong, or none is picked.
  [[nodiscard]] Words specs() const;

  PickList* list_;
  std::map<std::string, NumberControl*> options_;
};

// Returns the place in the palette of an optimizer in a table.
std::size_t optimizer_colour(const std::string& spec);

}  // namespace quantscope::ui
