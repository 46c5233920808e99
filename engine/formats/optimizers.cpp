#include "engine/formats/optimizers.h"

#include <fmt/core.h>

#include <cmath>

#include <algorithm>
#include <set>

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

constexpr CodecPair dynamic_codecs(MomentCodec::Rounding v_rounding, bool skips_nonfinite = false) {
  using enum MomentCodec::Levels;
  return {{dynamic_signed, MomentCodec::Scaling::block_absmax, 1, MomentCodec::Rounding::keep_negative},
          {dynamic_unsigned, MomentCodec::Scaling::block_absmax, 1, v_rounding},
          skips_nonfinite};
}

constexpr CodecPair torchao_codecs(MomentCodec::Levels of_m, MomentCodec::Levels of_v) {
  MomentCodec m{.levels = of_m, .scaling = MomentCodec::Scaling::block_absmax, .least_absmax = 1e-12F};
  MomentCodec v = m;
  v.levels = of_v;
  return {m, v};
}

std::vector<OptionInfo> options_with(const char* block, const char* least) {
  using enum OptionInfo::Number;
  std::vector<OptionInfo> options = {
      {"min", "Min. size", least, {}, whole, "Smaller tensors stay at 32 bits"},
      {"round", "Rounding", "nearest", {"nearest", "stochastic"}, none, "How the moments are rounded"},
      {"keep",
       "At 32 bits",
       "",
       {},
       any,
       "Tensors whose moments stay at 32 bits: globs, with commas between them",
       "GLOB,…"}};
  if (block != nullptr)
    options.insert(options.begin(), {"block", "Block", block, {}, whole, "Values per absmax"});
  return options;
}

// Takes every `keep` out of a spec's parts. Unlike other options, it may repeat, and its case matters.
std::vector<std::string> take_kept_globs(std::vector<std::string>& parts, const std::string& subject) {
  std::vector<std::string> globs;
  std::erase_if(parts, [&](const std::string& part) {
    const std::size_t equals = part.find('=');
    if (lower_case(trim(part.substr(0, equals))) != "keep") return false;
    for (const std::string& glob : split(equals == std::string::npos ? "" : part.substr(equals + 1), ',')) {
      if (trim(glob).empty())
        throw Error(subject + ": keep needs a tensor's name or a glob, such as keep=*embed*");
      globs.emplace_back(trim(glob));
    }
    return true;
  });
  return globs;
}

Optimizer optimizer_of(std::size_t place, std::string_view spec, std::vector<std::string> parts,
                       const std::string& subject) {
  const OptimizerEntry& entry = optimizer_registry()[place];
  if (entry.options.empty() && !parts.empty()) throw Error(subject + ": it takes no options");
  Optimizer optimizer{.spec = std::string(spec),
                      .place_in_registry = place,
                      .codecs = entry.codecs,
                      .kept = take_kept_globs(parts, subject)};
  OptionValues values = parse_options(parts, entry.options, subject);
  const auto number = [&](const char* key, Count fallback) {
    if (!values.contains(key)) return fallback;
    const Count value = parse_count(values[key]).value_or(0);
    values[key] = std::to_string(value);
    return value;
  };
  const Count block = number("block", 1);
  if (block == 0) throw Error(subject + ": block must be at least 1, not 0");
  if (block % 2 != 0 && entry.codecs.m.bits() == 4)
    throw Error(subject + ": two codes share a byte, so block must be even");
  optimizer.codecs.m.block = optimizer.codecs.v.block = block;
  optimizer.min_elements = number("min", 0);
  optimizer.codecs.is_stochastic = values["round"] == "stochastic";
  values["keep"] = join(optimizer.kept, ",");
  optimizer.canonical = compose_spec(entry.name, values, entry.options);
  return optimizer;
}

}  // namespace

unsigned MomentCodec::bits() const {
  using enum Levels;
  return levels == float32                                  ? 32
         : levels == bfloat16                               ? 16
         : levels == dynamic_4_bits || levels == sixteenths ? 4
                                                            : 8;
}

Count MomentCodec::scale_bytes(Count elements) const {
  if (scaling == Scaling::none || elements == 0) return 0;
  return (scaling == Scaling::tensor_range ? 2 : math::divide_up(elements, block)) * sizeof(float);
}

bool CodecPair::needs_ranges() const {
  return m.scaling == MomentCodec::Scaling::tensor_range || v.scaling == MomentCodec::Scaling::tensor_range;
}

math::StateCoding fused_kernel_for(const CodecPair& codecs) {
  using enum MomentCodec::Levels;
  using Kernel = math::StateCodec;
  static const std::map<std::pair<MomentCodec::Levels, MomentCodec::Levels>, Kernel> kernels = {
      {{float32, float32}, Kernel::floats},
      {{uniform, uniform}, Kernel::linear},
      {{dynamic_signed, dynamic_unsigned}, Kernel::dynamic},
      {{bfloat16, bfloat16}, Kernel::bfloat16},
      {{dynamic_4_bits, sixteenths}, Kernel::nibbles},
      {{e4m3, e4m3}, Kernel::e4m3}};
  const auto kernel = kernels.find({codecs.m.levels, codecs.v.levels});
  if (kernel == kernels.end() || codecs.m.scaling != codecs.v.scaling || codecs.m.block != codecs.v.block)
    throw Error("no kernel implements this pair of moment codecs");
  return {.codec = kernel->second,
          .keeps_positive_v = codecs.v.rounding == MomentCodec::Rounding::keep_positive,
          .block = codecs.m.block,
          .keeps_negative_m = codecs.m.rounding == MomentCodec::Rounding::keep_negative,
          .skips_nonfinite = codecs.skips_nonfinite,
          .is_stochastic = codecs.is_stochastic,
          .least_absmax = codecs.m.least_absmax};
}

const std::vector<OptimizerEntry>& optimizer_registry() {
  using enum MomentCodec::Rounding;
  using enum MomentCodec::Levels;
  static const std::vector<OptimizerEntry> all = {
      {"adam32", "Float32 moments, as torch.optim.AdamW", {}, {}, true},
      {"adam8-linear", "256 even steps over each tensor's range, as trustformers-optim",
       options_with(nullptr, "0"), linear_codecs(), true},
      {"adam8", "Dynamic tables with an absmax for each block, as bitsandbytes on CUDA",
       options_with("256", "0"), dynamic_codecs(plain), true},
      {"adam8-safe", "adam8, but a positive v never rounds to zero", options_with("256", "0"),
       dynamic_codecs(keep_positive), true},
      {"adam8-bnb", "bitsandbytes' AdamW8bit: adam8, with small tensors at 32 bits",
       options_with("256", "4096"), dynamic_codecs(plain, true)},
      {"adam8-torchao", "torchao's AdamW8bit, with dynamic tables", options_with("256", "4096"),
       torchao_codecs(dynamic_signed, dynamic_unsigned), false, true},
      {"adam-fp8", "torchao's AdamWFp8, with E4M3 moments", options_with("256", "4096"),
       torchao_codecs(e4m3, e4m3), false, true},
      {"adam16",
       "Bfloat16 moments, as PyTorch keeps for bfloat16 weights",
       options_with(nullptr, "0"),
       {{bfloat16}, {bfloat16}}},
      {"adam4", "torchao's AdamW4bit, whose v is never zero", options_with("128", "4096"),
       torchao_codecs(dynamic_4_bits, sixteenths), false, true},
  };
  return all;
}

Optimizer Optimizer::for_tensor(const std::string& name) const {
  return std::ranges::any_of(kept, [&](const std::string& glob) { return glob_matches(glob, name); })
             ? baseline_optimizer()
             : *this;
}

std::string Optimizer::spec_keeping(const std::vector<std::string>& globs) const {
  if (globs.empty()) return {};
  // These two signs part a spec, so a wildcard stands in for them.
  std::string spec = canonical;
  for (const std::string& glob : globs) spec += ":keep=" + replace_all(replace_all(glob, ":", "?"), ",", "?");
  return parse_optimizer(spec).canonical;
}

CodecPair Optimizer::codecs_for(Count elements) const {
  if (elements < min_elements || (entry().is_of_torchao && elements % codecs.m.block != 0)) return {};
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
    if (entry.name == lower_case(trim(parts.front())))
      return optimizer_of(known.size(), spec, {parts.begin() + 1, parts.end()}, subject);
    known.push_back(entry.name);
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
    if (specs.empty() && entry.is_usual) chosen.push_back(parse_optimizer(entry.name));
  }
  return chosen;
}

Optimizer baseline_optimizer() {
  return parse_optimizer(optimizer_registry().front().name);
}

Notices unmatched_keep_warnings(const std::vector<Optimizer>& optimizers,
                                const std::vector<std::string>& names) {
  std::set<std::string> globs;
  for (const Optimizer& optimizer : optimizers) globs.insert(optimizer.kept.begin(), optimizer.kept.end());
  Notices warnings;
  for (const std::string& glob : globs) {
    if (std::ranges::none_of(names, [&](const std::string& name) { return glob_matches(glob, name); }))
      warnings.emplace_back(
          printable(fmt::format("keep={} matches no tensor. The tensors are {}.", glob, some_of(names))));
  }
  return warnings;
}

StateSize& StateSize::operator+=(const StateSize& other) {
  m_bytes += other.m_bytes;
  v_bytes += other.v_bytes;
  overhead_bytes += other.overhead_bytes;
  return *this;
}

StateSize state_size(const Optimizer& optimizer, Count elements, Count parameter_bytes) {
  const CodecPair codecs = optimizer.codecs_for(elements);
  if (codecs.is_float32() && optimizer.entry().is_of_torchao)
    return {elements * parameter_bytes, elements * parameter_bytes};
  const MomentCodec& m = codecs.m;
  const MomentCodec& v = codecs.v;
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
