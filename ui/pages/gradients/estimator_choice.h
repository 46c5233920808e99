#pragma once

#include "engine/formats/estimators.h"
#include "ui/state/command_line.h"
#include "ui/widgets/bindings.h"
#include "ui/widgets/settings_column.h"

namespace quantscope::ui {

class NumberControl;
class PickList;

// The settings that all views of the Gradients page share.
class EstimatorChoice : public QObject {
  Q_OBJECT

 public:
  EstimatorChoice();

  [[nodiscard]] QWidget* numbers() const { return numbers_; }
  [[nodiscard]] QWidget* list() const;
  // With the estimators that the view's command takes by default.
  void bind(Bindings& bindings, const Estimators& by_default = parse_estimators({})) const;

  // These throw when a setting is wrong. A view passes its own controls for the step and sigma, if it has
  // them.
  [[nodiscard]] Estimators estimators() const;
  [[nodiscard]] SteSettings settings(const NumberControl* step = nullptr,
                                     const NumberControl* sigma = nullptr) const;

 Q_SIGNALS:
  void edited();

 private:
  Settings* numbers_;
  NumberControl* bits_;
  NumberControl* delta_;
  PickList* list_;
};

// The baselines share the colour after the last estimator's.
std::size_t estimator_colour(const std::string& name);

NumberControl* make_step_control(const QString& title, const QString& when_empty);
NumberControl* make_sigma_control();

// Begins with `ste` and the words given.
CommandArguments ste_arguments(const CommandArguments& words, const Estimators& estimators,
                               const SteSettings& settings);

}  // namespace quantscope::ui
