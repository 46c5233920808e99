#include "engine/formats/estimators.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/checks.h"
#include "engine/core/error.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

Gate closed_gate(float low, float high) {
  return {{low, true}, {high, true}};
}

Gate no_gate(CodeRange /*codes*/) {
  return closed_gate(-FLT_MAX, FLT_MAX);
}

}  // namespace

CodeRange code_range(int bits) {
  const auto half = static_cast<float>(1 << (bits - 1));
  return {half, half - 1};
}

double Estimator::step_factor(Count elements, int bits) const {
  if (!scales_step_gradient) return 1;
  return 1 / std::sqrt(static_cast<double>(elements) * static_cast<double>(code_range(bits).positive));
}

const std::vector<Estimator>& estimator_registry() {
  static const std::vector<Estimator> all = {
      {"standard", "g", "0", "ruvllm", no_gate},
      {"clipped", "g where |u| ≤ 1", "0", "ruvllm", [](CodeRange) { return closed_gate(-1, 1); }},
      {.name = "lsq-simple",
       .input_formula = "g where |u| ≤ Qn",
       .step_formula = "g·(q − u)",
       .origin = "ruvllm, at 3 bits",
       .gate = [](CodeRange codes) { return closed_gate(-codes.negative, codes.negative); },
       .step_rule = math::StepRule::residual},
      {.name = "ewgs-tanh",
       .input_formula = "g·(1 − tanh²(|x − q·s| / max(s, 1e-5)))",
       .step_formula = "0",
       .origin = "ruvllm, at 3 bits",
       .gate = no_gate,
       .shaping = math::Shaping::tanh_of_error},
      {.name = "lsq-paper",
       .input_formula = "g where −Qn < u < Qp",
       .step_formula = "g·(q − u) there, else g·q; summed, times 1/√(N·Qp)",
       .origin = "Esser et al. 2020",
       .gate = [](CodeRange codes) { return Gate{{-codes.negative, false}, {codes.positive, false}}; },
       .step_rule = math::StepRule::residual_or_code,
       .scales_step_gradient = true},
      {.name = "ewgs-paper",
       .input_formula = "g·(1 + δ·sign(g)·(u − q)) where −Qn ≤ u ≤ Qp",
       .step_formula = "0",
       .origin = "Lee et al. 2021",
       .gate = [](CodeRange codes) { return closed_gate(-codes.negative, codes.positive); },
       .shaping = math::Shaping::signed_error},
      // Qn is even and Qp is odd, so the lower tie rounds inwards and the upper one outwards.
      {.name = "fake-quant",
       .input_formula = "g where −Qn ≤ round(u) ≤ Qp, halves to even",
       .step_formula = "0",
       .origin = "PyTorch",
       .gate =
           [](CodeRange codes) {
             return Gate{{-codes.negative - 0.5F, true}, {codes.positive + 0.5F, false}};
           },
       .rounding = math::Rounding::even},
  };
  return all;
}

Estimators parse_estimators(const std::vector<std::string>& names) {
  Estimators chosen;
  std::vector<std::string> known;
  for (const Estimator& estimator : estimator_registry()) {
    known.push_back(estimator.name);
    if (names.empty()) chosen.push_back(&estimator);
  }
  for (const std::string& typed : names) {
    const std::string name = lower_case(trim(typed));
    bool is_known = false;
    for (const Estimator& estimator : estimator_registry()) {
      const bool is_form = (name == "lsq" || name == "ewgs") && estimator.name.starts_with(name);
      if (estimator.name != name && !is_form) continue;
      is_known = true;
      if (std::ranges::find(chosen, &estimator) == chosen.end()) chosen.push_back(&estimator);
    }
    if (!is_known) {
      throw Error(fmt::format("unknown estimator '{}'; the estimators are {}; lsq and ewgs select both forms",
                              typed, join_as_prose(known)));
    }
  }
  return chosen;
}

std::size_t place_in_registry(const Estimator& estimator) {
  return static_cast<std::size_t>(&estimator - estimator_registry().data());
}

void SteSettings::check() const {
  require_within("bits", bits, kLeastBits, kMostBits);
  require_not_negative("delta", delta);
  if (step) require_positive("the step (scale)", *step);
  if (sigma) require_positive("sigma", *sigma);
}

math::Ste SteSettings::ste(const Estimator& estimator, float at_step) const {
  const auto [low, high] = estimator.gate(codes());
  return {.step = at_step,
          .lowest_code = -codes().negative,
          .highest_code = codes().positive,
          .first_passed = low.passes ? low.at : std::nextafter(low.at, FLT_MAX),
          .last_passed = high.passes ? high.at : std::nextafter(high.at, -FLT_MAX),
          .delta = static_cast<float>(delta),
          .rounding = estimator.rounding,
          .shaping = estimator.shaping,
          .step_rule = estimator.step_rule};
}

math::Smoothing SteSettings::smoothing(float at_step) const {
  const double width = std::clamp(sigma ? *sigma / static_cast<double>(at_step) : 0.5, 1e-30, 1e30);
  const double jumps = codes().negative + codes().positive;
  const auto bells = static_cast<int>(std::min(2 * std::ceil(6 * width) + 1, jumps));
  return {.step = at_step,
          .lowest_code = -codes().negative,
          .last_first_code = codes().positive - static_cast<float>(bells),
          .bells = bells,
          .sharpness = static_cast<float>(1 / width)};
}

float SteSettings::starting_step(double mean_magnitude, float floor) const {
  if (step) return static_cast<float>(*step);
  const double from_values = 2 * mean_magnitude / std::sqrt(static_cast<double>(codes().positive));
  return static_cast<float>(std::clamp<double>(from_values, floor, FLT_MAX));
}

}  // namespace quantscope
