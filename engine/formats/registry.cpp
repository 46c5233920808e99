#include "engine/formats/registry.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

#include "engine/core/error.h"
#include "engine/core/tensor_info.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

using Levels = std::array<float, math::kCodebookSize>;

// Dettmers et al. 2023, "QLoRA".
constexpr Levels kNf4Levels = {
    -1.0F,      -0.6961928F, -0.52507305F, -0.39491749F, -0.28444138F, -0.18477343F, -0.091050036F, 0.0F,
    0.0795803F, 0.1609302F,  0.2461123F,   0.33791524F,  0.44070983F,  0.562617F,    0.72295684F,   1.0F};

math::Codebook make_codebook(const Levels& levels) {
  math::Codebook codebook{};
  for (std::size_t i = 0; i < levels.size(); ++i) {
    codebook.levels[i] = levels[i];
    codebook.midpoints[i] =
        i + 1 < levels.size() ? (levels[i] + levels[i + 1]) / 2 : std::numeric_limits<float>::infinity();
    if (levels[i] == 0) codebook.zero_code = static_cast<int>(i);
  }
  return codebook;
}

BlockRule block_rule(const std::string& value) {
  if (value == "tensor") return {BlockRule::Kind::tensor};
  if (value == "row") return {BlockRule::Kind::row};
  const Count size = parse_count(value).value_or(0);
  if (size == 0) throw Error("block must be at least 1, not 0");
  if (size > kMaxElements) throw Error(fmt::format("block {} is larger than any tensor can be", size));
  return {BlockRule::Kind::fixed, size};
}

Format build_int8(const OptionValues& options) {
  Format format;
  format.block = block_rule(options.at("block"));
  format.coding.family = math::Family::integer;
  format.coding.rounding = options.at("round") == "away" ? math::Rounding::away : math::Rounding::even;
  format.coding.scale_floor = format.block.kind == BlockRule::Kind::tensor ? 1e-12F : 0.0F;
  return format;
}

Format build_nf4(const OptionValues& options) {
  const Count size = parse_count(options.at("block")).value_or(0);
  if (size == 0 || size % 2 != 0) throw Error(fmt::format("block must be even and at least 2, not {}", size));
  Format format;
  format.block = block_rule(options.at("block"));
  format.coding.family = math::Family::codebook;
  format.coding.codebook = make_codebook(kNf4Levels);
  if (options.at("scale") == "f16") format.coding.storage = math::ScaleStorage::f16;
  if (options.at("scale") == "dq") format.coding.storage = math::ScaleStorage::double_quantized;
  if (options.at("pack") == "low") {
    format.coding.nibbles = math::NibbleOrder::low_first;
    format.pads_last_block = true;
  }
  return format;
}

}  // namespace

const std::vector<FormatEntry>& format_registry() {
  using Number = OptionInfo::Number;
  static const std::vector<FormatEntry> registry = {
      {"int8",
       "Symmetric 8-bit integers with a float32 scale per tensor, row or block",
       {{"block",
         "Values per scale",
         "tensor",
         {"row", "tensor"},
         Number::whole,
         "One scale for the whole tensor, for each row, or for each block of N values"},
        {"round",
         "Rounding of halves",
         "even",
         {"even", "away"},
         Number::none,
         "Halves go to the even code, as in PyTorch, or away from zero"}},
       build_int8},
      {"nf4",
       "The 16 normal-float levels of QLoRA, scaled per block, as in bitsandbytes",
       {{"block", "Values per scale", "64", {}, Number::whole, "An even number"},
        {"scale",
         "Scale storage",
         "f32",
         {"f32", "f16", "dq"},
         Number::none,
         "Float32, half precision, or 8 bits by double quantization (dq)"},
        {"pack",
         "First value's nibble",
         "high",
         {"high", "low"},
         Number::none,
         "High is bitsandbytes' layout; low also fills up the last block"}},
       build_nf4},
  };
  return registry;
}

FormatSpec FormatSpec::parse(std::string_view spec) {
  std::vector<std::string> parts = split(spec, ':');
  const std::string name = lower_case(trim(parts.front()));
  parts.erase(parts.begin());
  std::vector<std::string> names;
  for (const FormatEntry& entry : format_registry()) {
    if (entry.name == name)
      return {&entry, parse_options(parts, entry.options, fmt::format("format '{}'", spec))};
    names.push_back(entry.name);
  }
  throw Error(fmt::format("unknown format '{}'; the formats are {}", spec, join_as_prose(names)));
}

Format parse_format(std::string_view spec) {
  const FormatSpec parsed = FormatSpec::parse(spec);
  try {
    Format format = parsed.entry->build(parsed.values);
    format.spec = spec;
    format.canonical = parsed.text();
    return format;
  } catch (const Error& failure) {
    throw Error(fmt::format("format '{}': {}", spec, failure.what()));
  }
}

std::vector<Format> parse_formats(const std::vector<std::string>& specs) {
  std::vector<Format> formats;
  formats.reserve(specs.size());
  for (const std::string& spec : specs) formats.push_back(parse_format(spec));
  return formats;
}

const std::vector<std::string>& default_format_specs() {
  static const std::vector<std::string> specs = {"int8", "int8:block=row", "int8:block=64", "nf4"};
  return specs;
}

}  // namespace quantscope
