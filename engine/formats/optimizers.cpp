#include "engine/formats/optimizers.h"

#include <fmt/core.h>

#include <cmath>

#include <algorithm>

#include "engine/core/checks.h"
#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/math/coding.h"

namespace quantscope {
namespace {

constexpr CodecPair linear_codecs() {
  constexpr MomentCodec kCodec{MomentCodec::Levels::uniform, MomentCodec::Scaling::tensor_range};
  return {kCodec, kCodec};
}

constexpr CodecPair dynamic_codecs(MomentCodec::Rounding v_rounding, Count block = 1) {
  using enum MomentCodec::Levels;
  return {{dynamic_signed, MomentCodec::Scaling::block_absmax, block, MomentCodec::Rounding::keep_negative},
          {dynamic_unsigned, MomentCodec::Scaling::block_absmax, block, v_rounding}};
}

}  // namespace

Count MomentCodec::code_bytes(Count elements) const {
  return levels == Levels::float32 ? elements * sizeof(float) : elements;
}

Count MomentCodec::scale_bytes(Count elements) const {
  if (scaling == Scaling::none || elements == 0) return 0;
  return (scaling == Scaling::tensor_range ? 2 : math::divide_up(elements, block)) * sizeof(float);
}

bool CodecPair::needs_ranges() const {
  return m.scaling == MomentCodec::Scaling::tensor_range || v.scaling == MomentCodec::Scaling::tensor_range;
}

math::StateCoding fused_kernel_for(const CodecPair& codecs) {
  using enum MomentCodec::Rounding;
  const Count block = codecs.m.block;
  if (codecs.is_float32()) return {math::StateCodec::floats};
  if (codecs == linear_codecs()) return {math::StateCodec::linear};
  if (codecs == dynamic_codecs(nearest, block)) return {math::StateCodec::dynamic, false, block};
  if (codecs == dynamic_codecs(keep_positive, block)) return {math::StateCodec::dynamic, true, block};
  throw Error("no kernel implements this pair of moment codecs");
}

const std::vector<OptimizerEntry>& optimizer_registry() {
  using enum MomentCodec::Rounding;
  static const OptionInfo block{"block", "Block", "256", {}, OptionInfo::Number::whole, "Values per absmax"};
  static const OptionInfo least{"min",
                                "Min. size",
                                "0",
                                {},
                                OptionInfo::Number::whole,
                                "Smaller tensors stay at 32 bits; bitsandbytes uses 4096"};
  static const std::vector<OptimizerEntry> all = {
      {"adam32", "Float32 moments, as torch.optim.AdamW", {}, {}},
      {"adam8-linear",
       "256 even steps over each tensor's range, as trustformers-optim",
       {least},
       linear_codecs()},
      {"adam8",
       "Dynamic tables with an absmax for each block, as bitsandbytes on CUDA",
       {block, least},
       dynamic_codecs(nearest)},
      {"adam8-safe",
       "adam8, but a positive v never rounds to zero",
       {block, least},
       dynamic_codecs(keep_positive)},
  };
  return all;
}

CodecPair Optimizer::codecs_for(Count elements) const {
  if (elements < min_elements) return {};
  CodecPair fitted = codecs;
  for (MomentCodec* codec : {&fitted.m, &fitted.v})
    codec->block = std::clamp<Count>(elements, 1, codec->block);
  return fitted;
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
                        .codecs = entry.codecs,
                        .min_elements = number("min", 0)};
    optimizer.codecs.m.block = optimizer.codecs.v.block = number("block", 1);
    if (optimizer.codecs.m.block == 0) throw Error(subject + ": block must be at least 1, not 0");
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
  const auto [m, v] = optimizer.codecs_for(elements);
  return {m.code_bytes(elements), v.code_bytes(elements), m.scale_bytes(elements) + v.scale_bytes(elements)};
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
