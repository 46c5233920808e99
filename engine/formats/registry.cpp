#include "engine/formats/registry.h"

#include <bit>

#include <fmt/core.h>

#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/formats/families.h"

namespace quantscope {
namespace {

std::vector<FormatEntry> every_entry() {
  // Dettmers et al. 2023, "QLoRA".
  const std::vector<float> nf4 = {
      -1.0F,      -0.6961928F, -0.52507305F, -0.39491749F, -0.28444138F, -0.18477343F, -0.091050036F, 0.0F,
      0.0795803F, 0.1609302F,  0.2461123F,   0.33791524F,  0.44070983F,  0.562617F,    0.72295684F,   1.0F};
  std::vector<float> fp4 = {0, 0.0625F, 8, 12, 4, 6, 2, 3, 0, -0.0625F, -8, -12, -4, -6, -2, -3};
  for (float& level : fp4) level /= 12;
  constexpr math::Minifloat kE2M1{2, 1, 6};
  constexpr math::Minifloat kE4M3{4, 3, 448};
  FormatEntry iq4_xs =
      gguf_entry("iq4_xs", "256 codes into the levels of iq4_nl, with a searched scale for each 32");
  iq4_xs.surveyed.clear();  // Scripts rely on the default list of formats.
  return {
      integer_entry(8),
      integer_entry(7),
      integer_entry(6),
      integer_entry(5),
      integer_entry(4),
      integer_entry(3),
      integer_entry(2),
      codebook_entry("nf4", "The 16 normal-float levels of QLoRA, scaled per block, as in bitsandbytes", nf4),
      codebook_entry("fp4", "The 4-bit floats of bitsandbytes, which are not E2M1, scaled per block", fp4),
      own_codebook_entry(),
      fitted_entry("fit4",
                   "16 levels fitted to each tensor, and a searched scale for each 32 values. Ours: no "
                   "runtime loads it",
                   nf4),
      minifloat_entry("fp8-e4m3", "8-bit floats with three fraction bits, and a float32 scale", kE4M3),
      minifloat_entry("fp8-e5m2", "8-bit floats with two fraction bits, and a float32 scale", {5, 2, 57344}),
      minifloat_entry("f16", "Half precision", {5, 10, 65504}),
      minifloat_entry("bf16", "The upper half of a float32, rounded", {8, 7, 0x1.FEp127F}),
      mx_entry("mxfp4", "OCP MX: 32 values of E2M1 share a power of two", kE2M1),
      mx_entry("mxfp8", "OCP MX: 32 values of E4M3 share a power of two", kE4M3),
      two_level_entry("nvfp4", "16 values of E2M1 share an E4M3 scale, under a float32 one for the tensor",
                      kE2M1),
      gguf_entry("q8_0", "32 bytes and a half-precision scale"),
      gguf_entry("q5_0", "32 five-bit codes and a scale"),
      gguf_entry("q5_1", "32 five-bit codes, a scale and a minimum"),
      gguf_entry("q4_0", "32 four-bit codes and a scale"),
      gguf_entry("q4_1", "32 four-bit codes, a scale and a minimum"),
      gguf_entry("iq4_nl", "32 codes into 16 uneven levels, and a searched scale"),
      iq4_xs,
      gguf_entry("q6_k", "256 six-bit codes, with a searched scale for each 16"),
      gguf_entry("q5_k", "256 five-bit codes, with a searched scale and minimum for each 32"),
      gguf_entry("q4_k", "256 four-bit codes, with a searched scale and minimum for each 32"),
      gguf_entry("q3_k", "256 three-bit codes, with a searched scale for each 16"),
      gguf_entry("q2_k", "256 two-bit codes, with a searched scale and minimum for each 16"),
  };
}

std::vector<FormatEntry> with_rotation(std::vector<FormatEntry> entries) {
  for (FormatEntry& entry : entries)
    entry.options.push_back(
        {kRotateOption,
         "Hadamard rotation",
         "none",
         {"none"},
         OptionInfo::Number::whole,
         "Rotates each N values of a row before quantizing, and back after. N is a power of two"});
  return entries;
}

Count rotation_in(const std::string& typed) {
  constexpr Count kLongest = 65'536;
  const Count length = parse_count(typed).value_or(1);
  if (!std::has_single_bit(length) || length > kLongest)
    throw Error(fmt::format("rotate must be a power of two up to {}, not {}", kLongest, typed));
  return length;
}

}  // namespace

const std::vector<FormatEntry>& format_registry() {
  static const std::vector<FormatEntry> registry = with_rotation(every_entry());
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
  if (glob_matches("q[2-6]_k_[sml]", name))
    throw Error(fmt::format("'{}' is no format, but a mixture of formats; give it as a mixture", spec));
  throw Error(fmt::format("unknown format '{}'; the formats are {}", spec, join_as_prose(names)));
}

Format parse_format(std::string_view spec) {
  const FormatSpec parsed = FormatSpec::parse(spec);
  try {
    return {.spec = std::string(spec),
            .canonical = parsed.text(),
            .family = parsed.entry->family,
            .storage = parsed.entry->build(parsed.values),
            .rotation = rotation_in(parsed.values.at(kRotateOption))};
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

std::vector<std::string> surveyed_format_specs() {
  std::vector<std::string> specs;
  for (const FormatEntry& entry : format_registry()) {
    for (const std::string& options : entry.surveyed) specs.push_back(entry.name + options);
  }
  return specs;
}

const std::vector<std::string>& default_format_specs() {
  static const std::vector<std::string> specs = {"int8", "int8:block=row", "int8:block=64", "nf4"};
  return specs;
}

}  // namespace quantscope
