#include "engine/formats/estimators.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/core/checks.h"
#include "engine/core/error.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

constexpr const char* kSignsOfFormulas = "=<>!(*?";

Gate closed_gate(float low, float high) {
  return {{low, true}, {high, true}};
}

Gate no_gate(CodeRange /*codes*/) {
  return closed_gate(-FLT_MAX, FLT_MAX);
}

Estimators built_in_estimators() {
  const Formula none("0");
  const Formula within("lo < u && u < hi ? g : 0");
  const Formula lsq_step("k*g*(lo < u && u < hi ? q - u : q)");
  // The slope of DSQ's soft staircase at α = 0.2, for which the paper's k is log(9), and s / 2 is 1 / 1.6.
  const std::string soft_slope = "log(9)/1.6*(1 - tanh(log(9)*(0.5 - abs(u - q)/gap))^2)";
  return {
      {"standard", Formula("g"), none, "ruvllm", KernelForm{no_gate}},
      {"clipped", Formula("g*(abs(u) <= 1)"), none, "ruvllm",
       KernelForm{[](CodeRange) { return closed_gate(-1, 1); }}},
      {"lsq-simple", Formula("g*(abs(u) <= max(-lo, hi))"), Formula("g*(q - u)"), "ruvllm, at 3 bits",
       KernelForm{.gate = [](CodeRange codes) { return closed_gate(-codes.negative, codes.negative); },
                  .step_rule = math::StepRule::residual}},
      {"ewgs-tanh", Formula("g*(1 - tanh(abs(x - q*s)/max(s, 1e-5))^2)"), none, "ruvllm, at 3 bits",
       KernelForm{no_gate, math::Shaping::tanh_of_error}},
      {"lsq-paper", within, lsq_step, "Esser et al. 2020",
       KernelForm{
           .gate = [](CodeRange codes) { return Gate{{-codes.negative, false}, {codes.positive, false}}; },
           .step_rule = math::StepRule::residual_or_code}},
      {"ewgs-paper", Formula("lo <= u && u <= hi ? g*(1 + delta*sign(g)*(u - q)) : 0"), none,
       "Lee et al. 2021",
       KernelForm{[](CodeRange codes) { return closed_gate(-codes.negative, codes.positive); },
                  math::Shaping::signed_error}},
      // Qn is even and Qp is odd, so the lower tie rounds inwards and the upper one outwards.
      {"fake-quant", Formula("lo - gap/2 <= u && u < hi + gap/2 ? g : 0"), none,
       "PyTorch, whose halves go to even", KernelForm{[](CodeRange codes) {
         return Gate{{-codes.negative - 0.5F, true}, {codes.positive + 0.5F, false}};
       }},
       math::Rounding::even},
      {"pact", Formula("lo <= u && u < hi ? g : 0"), Formula("lo <= u && u < hi ? 0 : g*q"),
       "Choi et al. 2018"},
      {"dsq", Formula("lo <= u && u <= hi ? g*" + soft_slope + " : 0"),
       Formula("g*(lo <= u && u <= hi ? q - u*" + soft_slope + " : q)"), "Gong et al. 2019, at α = 0.2"},
      {.name = "lsq-plus",
       .input = within,
       .step = lsq_step,
       .origin = "Bhalgat et al. 2020; training also learns an offset",
       .learns_offset = true},
      {"quest", Formula("g*(abs(u - q) <= gap/2)"), none, "Panferov et al. 2025"},
  };
}

const Estimator* find_estimator(const Estimators& all, const std::string& name) {
  const auto found = std::ranges::find(all, lower_case(trim(name)),
                                       [](const Estimator& estimator) { return lower_case(estimator.name); });
  return found != all.end() ? &*found : nullptr;
}

std::pair<std::string, Formula> named_formula(const std::string& text, bool is_for_step) {
  const char* kind = is_for_step ? "step formula" : "formula";
  const std::size_t equals = text.find('=');
  const std::string name(trim(text.substr(0, equals)));
  if (equals == std::string::npos || name.find_first_of(kSignsOfFormulas) != std::string::npos)
    throw UsageError(
        fmt::format("a {} is NAME=EXPRESSION, such as mine=g*(abs(u)<=1), not '{}'", kind, printable(text)));
  check_formula_name(name);
  const std::string expression = text.substr(equals + 1);
  try {
    return {name, Formula(expression, is_for_step)};
  } catch (const FormulaError& mistake) {
    const bool has_place = !mistake.place.empty();
    const std::string place =
        fmt::format(", at character {} of '{}'", display_width(expression.substr(0, mistake.place.begin)) + 1,
                    printable(expression));
    const std::string whole =
        expression.size() > Formula::kLongest ? "" : ", '" + printable(expression) + "'";
    throw UsageError(
        fmt::format("the {} of {}{}: {}", kind, name, has_place ? place : whole, mistake.what()));
  }
}

Estimators own_estimators(const Words& formulas, const Words& step_formulas) {
  Estimators own;
  for (const std::string& text : formulas) {
    auto [name, formula] = named_formula(text, false);
    if (find_estimator(own, name) != nullptr)
      throw UsageError(fmt::format("two formulas are named {}", name));
    own.push_back({name, std::move(formula), Formula("0")});
  }
  std::set<const Estimator*> with_step;
  for (const std::string& text : step_formulas) {
    auto [name, formula] = named_formula(text, true);
    const Estimator* owner = find_estimator(own, name);
    if (owner == nullptr) throw UsageError(fmt::format("{} has a step formula, but no formula for x", name));
    if (!with_step.insert(owner).second) throw UsageError(fmt::format("{} has two step formulas", name));
    own[static_cast<std::size_t>(owner - own.data())].step = std::move(formula);
  }
  return own;
}

// Gives the user's own estimators the colours that no built-in one among them has, the bright ones first.
void colour_own_estimators(Estimators& chosen) {
  std::set<std::size_t> taken = {kBaselineColour};
  for (const Estimator& estimator : chosen) {
    if (!estimator.origin.empty()) taken.insert(estimator.colour);
  }
  std::size_t next = 0;
  for (Estimator& estimator : chosen) {
    if (!estimator.origin.empty()) continue;
    while (taken.contains(next)) ++next;
    estimator.colour = next++;
  }
}

}  // namespace

CodeRange code_range(int bits) {
  const auto half = static_cast<float>(1 << (bits - 1));
  return {half, half - 1};
}

const Estimators& estimator_registry() {
  static const Estimators all = [] {
    Estimators built = built_in_estimators();
    for (std::size_t i = 0; i < built.size(); ++i) built[i].colour = i < kBaselineColour ? i : i + 1;
    return built;
  }();
  return all;
}

Words names_selected_by(const std::string& name) {
  const std::string wanted = lower_case(trim(name));
  if (wanted == "lsq") return {"lsq-simple", "lsq-paper"};
  if (wanted == "ewgs") return {"ewgs-tanh", "ewgs-paper"};
  return find_estimator(estimator_registry(), wanted) != nullptr ? Words{wanted} : Words();
}

Estimators parse_estimators(const Words& names) {
  if (!names.empty()) return choose_estimators(names, {}, {});
  Estimators usual = estimator_registry();
  std::erase_if(usual, [](const Estimator& estimator) { return !estimator.kernel; });
  return usual;
}

Estimators choose_estimators(const Words& names, const Words& formulas, const Words& step_formulas) {
  const Estimators own = own_estimators(formulas, step_formulas);
  Estimators chosen;
  const auto add = [&](const Estimator& estimator) {
    if (find_estimator(chosen, estimator.name) == nullptr) chosen.push_back(estimator);
  };
  for (const std::string& typed : names) {
    for (const std::string& name : names_selected_by(typed)) add(*find_estimator(estimator_registry(), name));
    if (const Estimator* named = find_estimator(own, typed)) {
      add(*named);
    } else if (names_selected_by(typed).empty()) {
      Words known;
      for (const Estimator& estimator : estimator_registry()) known.push_back(estimator.name);
      throw Error(fmt::format("unknown estimator '{}'; the estimators are {}; lsq and ewgs select both forms",
                              typed, join_as_prose(known)));
    }
  }
  std::ranges::for_each(own, add);
  colour_own_estimators(chosen);
  return chosen;
}

void check_formula_name(const std::string& name) {
  constexpr std::size_t kLongestName = 40;
  const std::string lower = lower_case(name);
  if (name.empty()) throw UsageError("a formula needs a name");
  if (display_width(name) > kLongestName || printable(name) != name ||
      name.find_first_of(kSignsOfFormulas) != std::string::npos)
    throw UsageError(
        fmt::format("a formula's name has at most {} characters, and none of = < > ! ( * ?", kLongestName));
  if (!names_selected_by(name).empty() || lower == kFloatBaseline || lower == kRoundedBaseline)
    throw UsageError(fmt::format("{} is built in, so a formula needs another name", name));
}

void SteSettings::check() const {
  require_within("bits", bits, kLeastBits, kMostBits);
  require_not_negative("delta", delta);
  if (step) require_positive("the step (scale)", *step);
  if (sigma) require_positive("sigma", *sigma);
}

math::Ste SteSettings::ste(const Estimator& estimator, float at_step) const {
  const auto [low, high] = estimator.kernel->gate(codes());
  return {.step = at_step,
          .lowest_code = -codes().negative,
          .highest_code = codes().positive,
          .first_passed = low.passes ? low.at : std::nextafter(low.at, FLT_MAX),
          .last_passed = high.passes ? high.at : std::nextafter(high.at, -FLT_MAX),
          .delta = static_cast<float>(delta),
          .rounding = estimator.rounding,
          .shaping = estimator.kernel->shaping,
          .step_rule = estimator.kernel->step_rule};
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
  return step ? static_cast<float>(*step) : grid().starting_step(mean_magnitude, floor);
}

}  // namespace quantscope
