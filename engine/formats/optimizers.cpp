#include "engine/formats/optimizers.h"

#include <fmt/core.h>

#include <cmath>

#include <algorithm>

#include "engine/core/checks.h"
#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/math/coding.h"

namespace quantscope {

const std::vector<OptimizerEntry>& optimizer_registry() {
  using enum math::StateCodec;
  static const OptionInfo block{"block", "Block", "256", {}, OptionInfo::Number::whole, "Values per absmax"};
  static const OptionInfo least{"min",
                                "Min. size",
                                "0",
                                {},
                                OptionInfo::Number::whole,
                                "Smaller tensors stay at 32 bits; bitsandbytes uses 4096"};
  static const std::vector<OptimizerEntry> all = {
      {"adam32", "Float32 moments, as torch.optim.AdamW", {}, {floats}},
      {"adam8-linear", "256 even steps over each tensor's range, as trustformers-optim", {least}, {linear}},
      {"adam8",
       "Dynamic tables with an absmax for each block, as bitsandbytes on CUDA",
       {block, least},
       {dynamic}},
      {"adam8-safe", "adam8, but a positive v never rounds to zero", {block, least}, {dynamic, true}},
  };
  return all;
}

math::StateCoding Optimizer::coding_for(Count elements) const {
  if (elements < least_coded) return {};
  return {coding.codec, coding.keeps_positive_v, std::clamp<Count>(elements, 1, coding.block)};
}

Optimizer parse_optimizer(std::string_view spec) {
  const std::vector<std::string> parts = split(spec, ':');
  const std::string subject = fmt::format("optimizer '{}'", spec);
  std::vector<std::string> known;
  for (const OptimizerEntry& entry : optimizer_registry()) {
    known.push_back(entry.name);
    if (entry.name != lower_case(trim(parts.front()))) continue;
    if (entry.options.empty() && parts.size() > 1) throw Error(subject + ": it takes no options");
    OptionValues values = parse_options({parts.begin() + 1, parts.end()}, entry.options, subject);
    const auto number = [&](const char* key, Count fallback) {
      if (!values.contains(key)) return fallback;
      const Count value = parse_count(values[key]).value_or(0);
      values[key] = std::to_string(value);
      return value;
    };
    Optimizer optimizer{.spec = std::string(spec),
                        .place_in_registry = known.size() - 1,
                        .coding = entry.coding,
                        .least_coded = number("min", 0)};
    optimizer.coding.block = number("block", 1);
    if (optimizer.coding.block == 0) throw Error(subject + ": block must be at least 1, not 0");
    optimizer.canonical = compose_spec(entry.name, values, entry.options);
    return optimizer;
  }
  throw Error(fmt::format("unknown {}; the optimizers are {}", subject, join_as_prose(known)));
}

std::vector<Optimizer> parse_optimizers(const std::vector<std::string>& specs) {
  std::vector<Optimizer> chosen;
  for (const std::string& spec : specs) {
    Optimizer optimizer = parse_optimizer(spec);
    if (std::ranges::count(chosen, optimizer.canonical, &Optimizer::canonical) == 0)
      chosen.push_back(std::move(optimizer));
  }
  for (const OptimizerEntry& entry : optimizer_registry()) {
    if (specs.empty()) chosen.push_back(parse_optimizer(entry.name));
  }
  return chosen;
}

Optimizer baseline_optimizer() {
  return parse_optimizer(optimizer_registry().front().name);
}

StateSize& StateSize::operator+=(const StateSize& other) {
  m_bytes += other.m_bytes;
  v_bytes += other.v_bytes;
  overhead_bytes += other.overhead_bytes;
  return *this;
}

StateSize state_size(const Optimizer& optimizer, Count elements) {
  const math::StateCoding coding = optimizer.coding_for(elements);
  if (coding.codec == math::StateCodec::floats || elements == 0)
    return {elements * sizeof(float), elements * sizeof(float), 0};
  if (coding.codec == math::StateCodec::linear) return {elements, elements, sizeof(math::MomentRanges)};
  return {elements, elements, math::divide_up(elements, coding.block) * sizeof(math::Moments)};
}

void AdamSettings::check() const {
  require_not_negative("the learning rate (lr)", rate);
  require_not_negative("epsilon (eps)", epsilon);
  require_not_negative("the weight decay", decay);
  for (const auto& [name, beta] : {std::pair("beta1", beta1), std::pair("beta2", beta2)}) {
    if (std::isnan(beta) || beta < 0 || beta >= 1)
      throw Error(fmt::format("{} must be at least 0 and below 1, not {}", name, beta));
  }
}

math::AdamStep AdamSettings::step(Count number) const {
  const auto narrow = [](double value) {
    return static_cast<float>(std::clamp<double>(value, -FLT_MAX, FLT_MAX));
  };
  const auto correction = [number](double beta) { return 1 - std::pow(beta, static_cast<double>(number)); };
  return {.beta1 = narrow(beta1),
          .rest1 = narrow(1 - beta1),
          .beta2 = narrow(beta2),
          .rest2 = narrow(1 - beta2),
          .kept = narrow(1 - rate * decay),
          .rate = narrow(rate / correction(beta1)),
          .root_correction = narrow(1 / std::sqrt(correction(beta2))),
          .epsilon = narrow(epsilon)};
}

}  // namespace quantscope
