#include "engine/formats/families.h"

#include <fmt/core.h>

#include <bit>
#include <utility>

#include "engine/core/error.h"
#include "engine/core/tensor_info.h"
#include "engine/core/text.h"
#include "engine/formats/codebooks.h"
#include "engine/formats/gguf_types.h"

namespace quantscope {
namespace {

using Number = OptionInfo::Number;
using math::Family;
using math::ScaleStorage;

Count block_size_in(const OptionValues& options, const std::string& key) {
  const Count size = parse_count(options.at(key)).value_or(0);
  if (size == 0) throw Error(key + " must be at least 1, not 0");
  if (size > kMaxElements) throw Error(fmt::format("{} {} is larger than any tensor can be", key, size));
  return size;
}

OptionInfo any_block_option() {
  return {"block",       "Values per scale",
          "tensor",      {"row", "tensor"},
          Number::whole, "One scale for the whole tensor, for each row, or for each block of N values"};
}

BlockRule any_block_in(const OptionValues& options) {
  if (options.at("block") == "tensor") return {BlockRule::Kind::tensor};
  if (options.at("block") == "row") return {BlockRule::Kind::row};
  return {BlockRule::Kind::fixed, block_size_in(options, "block")};
}

void set_clipping(ScaledFormat& format, const std::string& typed) {
  if (typed == "none") return;
  const std::optional<double> number = parse_finite(typed.substr(typed.starts_with('p') ? 1 : 0));
  if (typed == "mse") {
    format.fitting = Fitting::least_error_scales;
  } else if (typed.starts_with('p') && number > 0 && number <= 100) {
    format.fitting = Fitting::percentile;
    format.percentile = *number;
  } else if (!typed.starts_with('p') && number >= FLT_TRUE_MIN) {
    format.coding.clip = static_cast<float>(std::min<double>(*number, FLT_MAX));
  } else {
    throw Error(
        "clip must be none, mse, a percentile up to 100 such as p99.9, or a positive number such as 0.5, not "
        "'" +
        typed + "'");
  }
}

ScaledFormat build_integer(unsigned bits, const OptionValues& options) {
  ScaledFormat format{.block = any_block_in(options)};
  if (options.at("group") != "none") {
    if (format.block.kind != BlockRule::Kind::tensor) throw Error("give block or group, not both");
    format.block = {BlockRule::Kind::group, block_size_in(options, "group")};
  }
  format.coding = {.family = options.at("zero") == "on" ? Family::affine : Family::integer,
                   .rounding = options.at("round") == "away" ? math::Rounding::away : math::Rounding::even,
                   .storage = options.at("scale") == "f16" ? ScaleStorage::f16 : ScaleStorage::f32,
                   .bits = bits,
                   .scale_floor = format.block.kind == BlockRule::Kind::tensor ? 1e-12F : 0.0F};
  set_clipping(format, options.at("clip"));
  return format;
}

std::vector<OptionInfo> codebook_options() {
  return {{"block", "Values per scale", "64", {}, Number::whole, "An even number"},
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
           "High is bitsandbytes' layout; low also fills up the last block"}};
}

ScaledFormat build_codebook(const std::vector<float>& levels, const OptionValues& options) {
  const Count size = parse_count(options.at("block")).value_or(0);
  if (size == 0 || size % 2 != 0) throw Error(fmt::format("block must be even and at least 2, not {}", size));
  const std::string& scale = options.at("scale");
  const bool is_low = options.at("pack") == "low";
  return {.block = any_block_in(options),
          .pads_last_block = is_low,
          .coding = {.family = Family::codebook,
                     .storage = scale == "dq"    ? ScaleStorage::double_quantized
                                : scale == "f16" ? ScaleStorage::f16
                                                 : ScaleStorage::f32,
                     .nibbles = is_low ? math::NibbleOrder::low_first : math::NibbleOrder::high_first,
                     .bits = static_cast<unsigned>(std::bit_width(levels.size() - 1)),
                     .codebook = make_codebook(levels)}};
}

ScaledFormat build_minifloat(math::Minifloat type, BlockRule block, ScaleStorage storage) {
  return {.block = block,
          .coding = {.family = Family::minifloat,
                     .storage = storage,
                     .nibbles = math::NibbleOrder::low_first,
                     .bits = type.magnitude_bits() + 1,
                     .minifloat = type}};
}

FormatEntry without_options(std::string name, std::string family, std::string description,
                            const Format::Storage& storage) {
  return {std::move(name), std::move(family), std::move(description), {}, [storage](const OptionValues&) {
            return storage;
          }};
}

}  // namespace

FormatEntry integer_entry(unsigned bits) {
  FormatEntry entry{
      fmt::format("int{}", bits),
      "integer",
      fmt::format("{}-bit integers with a scale per tensor, row, block or group", bits),
      {any_block_option(),
       {"group",
        "Or per group in a row",
        "none",
        {"none"},
        Number::whole,
        "Blocks of N values that begin anew in each row"},
       {"scale", "Scale storage", "f32", {"f32", "f16"}, Number::none, "Float32 or half precision"},
       {"zero",
        "Zero point",
        "off",
        {"off", "on"},
        Number::none,
        "Codes span the block's own range, for a byte more per scale"},
       {"clip",
        "Clipping",
        "none",
        {"none", "mse", "p99.9"},
        Number::any,
        "Search each scale for the least error (mse), or clip at a percentile of the tensor's magnitudes or "
        "at a value",
        "none|mse|pX|X"},
       {"round",
        "Rounding of halves",
        "even",
        {"even", "away"},
        Number::none,
        "Halves go to the even code, as in PyTorch, or away from zero"}},
      [bits](const OptionValues& options) { return build_integer(bits, options); },
      {":group=128:scale=f16:zero=on"}};
  if (bits == 4)
    entry.surveyed.insert(entry.surveyed.begin(),
                          {":block=row", ":group=128:scale=f16", ":group=32:scale=f16"});
  if (bits == 8) entry.surveyed = {"", ":block=row", ":block=64"};
  return entry;
}

FormatEntry codebook_entry(std::string name, std::string description, std::vector<float> levels) {
  return {
      std::move(name),
      "codebook",
      std::move(description),
      codebook_options(),
      [levels = std::move(levels)](const OptionValues& options) { return build_codebook(levels, options); },
      {"", ":scale=dq"}};
}

FormatEntry own_codebook_entry() {
  std::vector<OptionInfo> options = codebook_options();
  options.insert(options.begin(), {kLevelsOption,
                                   "Levels",
                                   "",
                                   {"-1,-0.55,-0.25,0,0.2,0.4,0.65,1", "-1,-0.3,0.3,1"},
                                   Number::any,
                                   "2 to 16 numbers, in any order and at any scale",
                                   "X,X,... (or file=PATH)"});
  return {"codebook",
          "codebook",
          "Your own levels, scaled per block. file=PATH reads them from a file",
          options,
          [](const OptionValues& values) {
            return build_codebook(parse_levels(values.at(kLevelsOption)), values);
          },
          {}};
}

FormatEntry fitted_entry(std::string name, std::string description, const std::vector<float>& start) {
  ScaledFormat format = build_codebook(start, {{"block", "32"}, {"scale", "f16"}, {"pack", "high"}});
  format.fitting = Fitting::levels_and_scales;
  return without_options(std::move(name), "fitted", std::move(description), format);
}

FormatEntry minifloat_entry(std::string name, std::string description, math::Minifloat type) {
  // A type without scales still needs a block length, because kernels walk the values in blocks.
  constexpr BlockRule kAnyBlock{BlockRule::Kind::fixed, 256};
  if (type.magnitude_bits() >= 8)
    return without_options(std::move(name), "float", std::move(description),
                           build_minifloat(type, kAnyBlock, ScaleStorage::none));
  return {std::move(name),
          "float",
          std::move(description),
          {any_block_option()},
          [type](const OptionValues& options) {
            const BlockRule block = any_block_in(options);
            // Two codes share a byte, so a block must not end between them.
            if (type.magnitude_bits() == 3 && (block.kind == BlockRule::Kind::row || block.size % 2 != 0))
              throw Error("block must be even, or tensor");
            return build_minifloat(type, block, ScaleStorage::f32);
          }};
}

FormatEntry mx_entry(std::string name, std::string description, math::Minifloat type) {
  return {std::move(name),
          "microscaling",
          std::move(description),
          {{"scale",
            "Power of two",
            "floor",
            {"floor", "ceil"},
            Number::none,
            "The specification's, which may clip a block's largest values, or the next that clips none"}},
          [type](const OptionValues& options) {
            return build_minifloat(
                type, {BlockRule::Kind::whole, 32},
                options.at("scale") == "ceil" ? ScaleStorage::power_ceil : ScaleStorage::power_floor);
          },
          {"", ":scale=ceil"}};
}

FormatEntry two_level_entry(std::string name, std::string description, math::Minifloat type) {
  return without_options(std::move(name), "microscaling", std::move(description),
                         build_minifloat(type, {BlockRule::Kind::whole, 16}, ScaleStorage::e4m3));
}

FormatEntry gguf_entry(std::string name, std::string description) {
  const GgufType* type = &gguf_type_named(name);
  return without_options(std::move(name), "gguf", std::move(description), type);
}

}  // namespace quantscope
