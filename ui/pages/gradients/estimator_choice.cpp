#include "ui/pages/gradients/estimator_choice.h"

#include "engine/core/error.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/number_control.h"
#include "ui/widgets/pick_list.h"

namespace quantscope::ui {
namespace {

using Slide = NumberControl::Slide;

PickList* make_estimator_list() {
  std::vector<PickList::Entry> entries;
  for (const Estimator& estimator : estimator_registry()) {
    entries.push_back({estimator.name,
                       qt_text("For x: " + estimator.input_formula + "\nFor s: " + estimator.step_formula +
                               "\nAs in " + estimator.origin),
                       estimator.name == "lsq-simple" || estimator.name.ends_with("-paper")});
  }
  auto* list = new PickList("Estimators", entries);
  QLabel* symbols = make_paragraph("fine");
  symbols->setText("u = x/s. Its code q is u rounded, within −Qn…Qp. g is the upstream gradient.");
  symbols->setContentsMargins(0, 4, 0, 0);
  list->layout()->addWidget(symbols);
  return list;
}

}  // namespace

EstimatorChoice::EstimatorChoice()
    : numbers_(new Settings),
      bits_(numbers_->add(new NumberControl("Bits", "Bits per code", "3",
                                            Slide{kLeastBits, kMostBits, Slide::Scale::whole}))),
      delta_(numbers_->add(new NumberControl(
          "δ", "How strongly ewgs-paper scales the gradient by the rounding error", "0.2", Slide{0, 2}))),
      list_(make_estimator_list()) {
  connect(bits_, &NumberControl::edited, this, &EstimatorChoice::edited);
  connect(delta_, &NumberControl::edited, this, &EstimatorChoice::edited);
  connect(list_, &PickList::edited, this, &EstimatorChoice::edited);
}

QWidget* EstimatorChoice::list() const {
  return list_;
}

void EstimatorChoice::bind(Bindings& bindings, const Estimators& by_default) const {
  const auto names_of = [](const Estimators& estimators) {
    Words names(estimators.size());
    std::ranges::transform(estimators, names.begin(), &Estimator::name);
    return names;
  };
  bindings.add("--bits", bits_);
  bindings.add("--delta", delta_);
  bindings
      .add(
          "--estimator", [this] { return list_->picked(); },
          [this, names_of](const Words& names) {
            list_->pick(names.empty() ? names : names_of(parse_estimators(names)));
          })
      .by_default(names_of(by_default));
}

Estimators EstimatorChoice::estimators() const {
  if (list_->picked().empty()) throw Error("Choose at least one estimator.");
  return parse_estimators(list_->picked());
}

SteSettings EstimatorChoice::settings(const NumberControl* step, const NumberControl* sigma) const {
  const SteSettings chosen{static_cast<std::int64_t>(bits_->count()), delta_->value(),
                           step != nullptr ? step->optional_value() : std::nullopt,
                           sigma != nullptr ? sigma->optional_value() : std::nullopt};
  chosen.check();
  return chosen;
}

std::size_t estimator_colour(const std::string& name) {
  return static_cast<std::size_t>(std::ranges::find(estimator_registry(), name, &Estimator::name) -
                                  estimator_registry().begin());
}

NumberControl* make_step_control(const QString& title, const QString& when_empty) {
  return new NumberControl(title, "The step s between two codes. Left empty, it is " + when_empty + ".", "",
                           Slide{1e-3, 10, Slide::Scale::logarithmic});
}

NumberControl* make_sigma_control() {
  return new NumberControl("σ",
                           "The noise on x under the smoothed derivative. Left empty, it is half a step.", "",
                           Slide{1e-3, 10, Slide::Scale::logarithmic});
}

CommandArguments ste_arguments(const CommandArguments& words, const Estimators& estimators,
                               const SteSettings& settings) {
  CommandArguments arguments = {"ste"};
  arguments.insert(arguments.end(), words.begin(), words.end());
  for (const Estimator* estimator : estimators) add_option(arguments, "--estimator", estimator->name);
  add_option(arguments, "--bits", std::to_string(settings.bits));
  add_number(arguments, "--scale", settings.step);
  add_number(arguments, "--delta", settings.delta, SteSettings().delta);
  add_number(arguments, "--sigma", settings.sigma);
  return arguments;
}

}  // namespace quantscope::ui
