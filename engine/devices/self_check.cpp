#include "engine/devices/self_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "engine/core/error.h"
#include "engine/devices/kernel_check.h"
#include "engine/devices/model_checks.h"
#include "engine/devices/probe_values.h"
#include "engine/devices/reference_comparison.h"
#include "engine/devices/training_checks.h"
#include "engine/formats/registry.h"
#include "engine/quantize/packing.h"

namespace quantscope {
namespace {

// Awkward values under one format. The reference runs once, however many backends are compared with it.
class Probe {
 public:
  Probe(const std::string& spec, Shape shape, DType dtype, bool with_extremes, int axis = 0)
      : trial_{parse_format(spec), with_extremes || dtype != DType::f16 ? FLT_MAX : 3}, axis_(axis) {
    constexpr Count kPeriod = 10'007;  // a prime, so that no block or row sees the same values twice
    while (!trial_.format.obstacle(shape[1]).empty()) ++shape[1];
    source_ = std::make_shared<RepeatingSource>(
        awkward_values(std::min(shape[0] * shape[1], kPeriod), with_extremes), dtype, shape);
  }

  std::string difference(Execution& execution) {
    const TensorView view(*source_, 0, axis_);
    if (!expected_) expected_ = reference_outcome(view, trial_, execution);
    const std::string found = difference_from(*expected_, view, trial_, execution);
    return found.empty() ? ""
                         : fmt::format("{} on {} {}: {}", trial_.format.spec, shape_text(view.info().shape),
                                       name_of(view.info().dtype), found);
  }

 private:
  Trial trial_;
  int axis_;
  std::shared_ptr<const TensorSource> source_;
  std::optional<ReferenceOutcome> expected_;
};

std::vector<Probe> probes_of(const std::string& spec) {
  const std::array<Shape, 5> shapes = {{{1, 1}, {5, 3}, {3, 257}, {1, 2049}, {7, 1201}}};
  std::vector<Probe> probes;
  for (const DType dtype : {DType::f32, DType::bf16, DType::f16, DType::f64}) {
    for (const Shape& shape : shapes) probes.emplace_back(spec, shape, dtype, false);
    probes.emplace_back(spec, shapes.back(), dtype, true);
  }
  return probes;
}

Check variant_check(const std::string& spec) {
  return {spec, [spec, probes = std::vector<Probe>()](Execution& execution) mutable -> std::string {
            if (probes.empty()) probes = probes_of(spec);
            for (Probe& probe : probes) {
              if (std::string difference = probe.difference(execution); !difference.empty())
                return difference;
            }
            return {};
          }};
}

// Checks rows and blocks that cross the boundaries of chunks, and a block that is longer than a chunk.
std::string compare_streaming(Execution& execution) {
  const Count chunk = execution.backend().chunk_values();
  const Shape shape = {chunk * 9 / 4 / 1001, 1001};
  for (const std::string& spec :
       {std::string("int8"), std::string("int8:block=row"), std::string("nf4:block=90:scale=dq"),
        std::string("int3:group=500:zero=on"), std::string("int5:zero=on:clip=p99"), std::string("nvfp4"),
        fmt::format("nf4:block={}", chunk + 2)}) {
    std::string difference =
        Probe(spec, shape, DType::bf16, false, spec == "int8:block=row" ? 1 : 0).difference(execution);
    if (!difference.empty()) return difference;
  }
  return {};
}

// Rows of whole blocks are what the processor reads in one pass, without widening them first.
std::string compare_whole_blocks(Execution& execution) {
  for (const char* spec : {"nf4", "fp4", "int4:block=64", "int8:block=64", "q4_0"}) {
    if (!can_run(parse_format(spec), execution.backend())) continue;
    for (const DType dtype : {DType::f32, DType::bf16}) {
      for (const bool with_extremes : {false, true}) {
        std::string difference = Probe(spec, {27, 192}, dtype, with_extremes).difference(execution);
        if (!difference.empty()) return difference;
      }
    }
  }
  return {};
}

// Returns whether these values form a valid spec, since some options exclude each other.
bool makes_a_format(const FormatEntry& entry, const OptionValues& values) {
  try {
    parse_format(compose_spec(entry.name, values, entry.options));
    return true;
  } catch (const Error&) {
    return false;
  }
}

// Entries with the same options share their code, so only the first of them has each option varied by itself.
std::vector<std::string> format_variants() {
  std::vector<std::string> specs;
  std::set<std::string> varied;
  for (const FormatEntry& entry : format_registry()) {
    const bool is_first = varied.insert(options_synopsis(entry.options)).second;
    OptionValues plain;
    for (const OptionInfo& option : entry.options)
      plain[option.key] = option.fallback.empty() ? option.words.front() : option.fallback;
    OptionValues all_changed = plain;
    const auto add = [&](const OptionValues& values) {
      const std::string spec = compose_spec(entry.name, values, entry.options);
      if (std::ranges::count(specs, spec) == 0) specs.push_back(spec);
    };
    add(plain);
    for (const OptionInfo& option : entry.options) {
      if (option.key == kRotateOption) continue;  // No kernel sees it.
      std::vector<std::string> values = option.words;
      if (option.number == OptionInfo::Number::whole)
        values.insert(values.end(), {"2", "8", "64", "100", "256", "1024", "3000"});
      std::erase(values, plain[option.key]);
      for (const std::string& value : values) {
        OptionValues one = plain;
        OptionValues more = all_changed;
        one[option.key] = more[option.key] = value;
        if (is_first) add(one);
        if (all_changed[option.key] == plain[option.key] && value != "mse" && makes_a_format(entry, more))
          all_changed = more;
      }
    }
    add(all_changed);
  }
  return specs;
}

Check check_of(const std::string& name, const std::vector<KernelCall>& calls) {
  return {"kernels: " + name, [calls](Execution& execution) -> std::string {
            for (const KernelCall& call : calls) {
              execution.check_stop();
              if (std::string difference = kernel_difference(call, execution.backend()); !difference.empty())
                return difference;
            }
            return {};
          }};
}

}  // namespace

std::vector<Check> kernel_checks() {
  constexpr std::array kTypes = {DType::f32, DType::f16, DType::bf16, DType::f64};
  std::vector<std::string> specs = format_variants();
  specs.insert(specs.end(), {"int8:block=1", "int8:block=7", "int8:block=257", "int8:block=7:zero=on",
                             "int8:block=64:zero=on"});
  std::vector<Check> checks;
  for (const std::string& spec : specs) {
    if (const Format format = parse_format(spec); format.is_double_quantized() || format.needs_processor())
      continue;
    std::vector<KernelCall> calls;
    for (const Count count : {1, 7, 8, 9, 255, 256, 257, 2047, 2048, 2049, 4871, 16'411}) {
      const Count turn = checks.size() + calls.size();
      const Count columns = count < 300 ? 100 : 1022;
      calls.push_back({spec, kTypes[turn % 4], count, turn % 3, {columns, 37 * turn % columns}});
    }
    checks.push_back(check_of(spec, calls));
  }
  checks.push_back(check_of("rows of any length", {{"nf4", DType::f32, 70'001, 0, {70'001, 0}},
                                                   {"int8", DType::bf16, 70'001, 1, {66'000, 65'999}, 200},
                                                   {"int8:block=row", DType::f32, 20'480, 0, {2048, 0}},
                                                   {"int4:zero=on", DType::f16, 4099, 1, {1000, 7}, 20},
                                                   {"nf4", DType::f32, 70, 0, {1, 0}}}));
  std::vector<KernelCall> held;
  for (const Count columns : {264, 2048, 2056, 4104, 16'384, 16'392})
    held.push_back({"int8:block=row",
                    kTypes[held.size() % 4],
                    columns * (held.size() < 3 ? 9 : 3),
                    held.size() % 2,
                    {columns, 0}});
  held.push_back({"int4:block=row", DType::f32, Count{3} * 576, 0, {576, 0}});
  checks.push_back(check_of("rows that a group holds", held));
  for (Check& check : training_checks()) checks.push_back(std::move(check));
  for (Check& check : model_checks()) checks.push_back(std::move(check));
  return checks;
}

Check known_values_check() {
  return {"known values", [](Execution& execution) -> std::string {
            const RepeatingSource source({127, 2.5F, -63.5F, 0}, DType::f32, {4});
            const auto codes = [&](const char* spec) {
              return quantize({source, 0}, parse_format(spec), execution).codes;
            };
            if (codes("int8") != std::vector<std::uint8_t>{127, 2, 256 - 64, 0})
              return "the codes of int8 are wrong";
            return codes("nf4") != std::vector<std::uint8_t>{0xF7, 0x27} ? "the codes of nf4 are wrong" : "";
          }};
}

std::vector<Check> comparison_checks(const Backend& backend) {
  std::vector<Check> checks;
  for (const std::string& spec : format_variants()) {
    if (can_run(parse_format(spec), backend)) checks.push_back(variant_check(spec));
  }
  checks.push_back({"streaming", compare_streaming});
  checks.push_back({"whole blocks", compare_whole_blocks});
  return checks;
}

std::string quick_check(const Backend& backend) {
  Execution execution(backend, 1);
  std::vector<std::string> specs = default_format_specs();
  specs.insert(specs.end(), {"int4:group=1000:zero=on", "mxfp4", "fp8-e4m3"});
  for (const std::string& spec : specs) {
    std::string difference = Probe(spec, {3, 1001}, DType::f32, true).difference(execution);
    if (!difference.empty()) return difference;
  }
  // This case resembles a chunk of a large tensor: it is in 16 bits, spans several thread blocks, and has a
  // known absmax.
  std::string difference = kernel_difference({"int8", DType::bf16, 20'001, 0, {768, 5}, 200}, backend);
  if (difference.empty())
    difference = kernel_difference({"int8:block=row", DType::bf16, Count{3} * 4104, 0, {4104, 0}}, backend);
  if (difference.empty()) difference = quick_model_check(backend);
  return difference.empty() ? quick_training_check(backend) : difference;
}

}  // namespace quantscope
