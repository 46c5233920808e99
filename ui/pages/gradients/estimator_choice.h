#pragma once

#include <QObject>

#include "engine/analyses/gradients/ste_command.h"
#include "ui/widgets/bindings.h"
#include "ui/widgets/settings_column.h"

namespace quantscope::ui {

class FormulaEditor;
class PickList;

// The controls that all views of the Gradients page share.
class EstimatorChoice : public QObject {
  Q_OBJECT

 public:
  // Gives the estimators that a command with these arguments runs when it names none.
  using Usual = std::function<Estimators(const PageSettings&)>;

  EstimatorChoice();

  [[nodiscard]] QWidget* numbers() const { return numbers_; }
  [[nodiscard]] QWidget* list() const;
  [[nodiscard]] QWidget* formulas() const;
  // Ties the controls to one view's options, which its bindings describe. A view that runs on request refuses
  // a formula with a mistake, and the others keep its last good state.
  void bind(Bindings& bindings, const SteOptions& options, const Usual& usual = {},
            bool runs_on_request = false) const;

 Q_SIGNALS:
  void edited();

 private:
  Settings* numbers_;
  QComboBox* quantizer_;
  NumberControl* bits_;
  QComboBox* per_;
  NumberControl* delta_;
  PickList* list_;
  FormulaEditor* formulas_;
};

// Adds a box that offers the quantizers and some formats, and in which any spec can be typed.
QComboBox* add_quantizer_box(Settings& settings, const OptionField& field, const QStringList& first = {});
// Returns the colour that an estimator or a baseline has in a result's first figure.
std::size_t estimator_colour(const SharedResult& result, const std::string& name);

}  // namespace quantscope::ui
