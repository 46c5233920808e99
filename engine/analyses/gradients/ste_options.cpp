#include "engine/analyses/gradients/ste_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/checkpoints/load_format.h"
#include "engine/core/text.h"
#include "engine/devices/backend_choice.h"

namespace quantscope {

void OptionValue<EstimatorNames>::read(const OptionField& /*field*/, const Words& words,
                                       EstimatorNames& value) {
  value.names.clear();
  for (const std::string& word : words) {
    const Words built_in = names_selected_by(word);
    for (const std::string& name : built_in.empty() ? Words{word} : built_in) {
      if (std::ranges::count(value.names, name) == 0) value.names.push_back(name);
    }
  }
}

void parse_value(const OptionField& field, const std::string& text, GridSpec& value) {
  const auto named = std::ranges::find(kGridNames, lower_case(trim(text)));
  value = {static_cast<GridKind>(named - kGridNames.begin())};
  if (named != kGridNames.end()) return;
  try {
    value.format = load_format(text);
  } catch (const Error& failure) {
    throw Error(fmt::format("{} is {} or a format: {}", field.is_in_window ? field.title : field.spelling(),
                            join(kGridNames, ", "), failure.what()));
  }
}

std::string value_text(const GridSpec& value) {
  return value.format ? value_text(*value.format) : value.name();
}

Words names_of(const Estimators& estimators) {
  Words names(estimators.size());
  std::ranges::transform(estimators, names.begin(), &Estimator::name);
  return names;
}

OptionFields SteOptions::shared_fields(const std::string& by_default, const char* step_title,
                                       const std::string& step_help) {
  return {
      option(estimators, "estimator", "NAME",
             join(names_of(estimator_registry()), ", ") +
                 "; lsq and ewgs select both forms. May repeat. Default: " + by_default)
          .shown_as("Estimators"),
      option(formulas, "formula", "NAME=EXPRESSION",
             "Your own gradient for x, from g, x, s, u, q, lo, hi, gap and delta; may repeat. With no "
             "--estimator, only the formulas run"),
      option(step_formulas, "scale-formula", "NAME=EXPRESSION",
             "That estimator's gradient for the step, which may use k too (default 0)"),
      option(settings.quantizer, "quantizer", "Q",
             join(kGridNames, ", ") + " or a format's spec (default int)")
          .shown_as("Quantizer", "The levels that values are rounded to. Any format's spec can be typed."),
      option(settings.bits, "bits", "B", "From 2 to 8 (default 3), for int, unsigned and stochastic")
          .within(kLeastBits, kMostBits)
          .shown_as("Bits", "Bits per code", Slide{kLeastBits, kMostBits, Slide::Scale::whole}),
      option(settings.per, "per", "tensor|row", "Which values share a step (default tensor)")
          .one_of({"tensor", "row"})
          .shown_as("Step per"),
      option(settings.step, "scale", "S", step_help).shown_as(step_title, {}, kStepSlide)};
}

OptionField SteOptions::delta_field() {
  return option(settings.delta, "delta", "X",
                "How strongly ewgs-paper scales the gradient, and a formula's delta (default 0.2)")
      .shown_as("δ", {}, Slide{0, 2});
}

OptionField SteOptions::sigma_field() {
  return option(settings.sigma, "sigma", "X",
                "The noise on x under the smoothed derivative (default: half a step)")
      .shown_as("σ", {}, kStepSlide);
}

Estimators SteOptions::chosen(const Estimators& usual) const {
  settings.check();
  const Estimators named = choose_estimators(estimators.names, formulas, step_formulas);
  return named.empty() ? usual : named;
}

Execution& SteOptions::start(Context& context, const EngineOptions& engine, const Estimators& running) const {
  if (settings.quantizer.format) context.protect(std::vector{*settings.quantizer.format});
  Work work;
  for (const Estimator& estimator : running) {
    if (!settings.suits_kernel(estimator))
      work.lacks_kernel = estimator.kernel ? "this quantizer" : estimator.name;
  }
  return context.start(engine, work);
}

Notices SteOptions::unused_step_warnings() const {
  if (!settings.quantizer.format || (!settings.step && !settings.has_row_steps())) return {};
  return {printable(settings.quantizer.name()) +
          " chooses its own scales, so the settings of the step are not used."};
}

}  // namespace quantscope
