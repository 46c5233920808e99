#include "engine/devices/reference_comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/backends/reference/reference_backend.h"
#include "engine/quantize/measure.h"
#include "engine/quantize/packing.h"

namespace quantscope {
namespace {

using Bytes = std::vector<std::uint8_t>;

class FirstDifference {
 public:
  void compare(std::string_view what, const Bytes& expected, const Bytes& actual) {
    if (!text.empty() || expected == actual) return;
    text = fmt::format("{} differ at byte {}", what,
                       std::ranges::mismatch(expected, actual).in1 - expected.begin());
  }

  void compare(std::string_view what, std::optional<double> expected, std::optional<double> actual,
               double tolerance) {
    const bool agree =
        expected == actual || (expected && actual && std::abs(*expected - *actual) <= tolerance);
    if (text.empty() && !agree)
      text = fmt::format("{} is {}, not {}", what, actual.value_or(NAN), expected.value_or(NAN));
  }

  std::string text;
};

// A guard follows the values, and must come back untouched.
Bytes restored_bytes(const PackedTensor& packed, DType dtype, Execution& execution) {
  constexpr Count kGuardBytes = 64;
  const Count bytes = packed.elements() * size_of(dtype);
  Bytes out(bytes + kGuardBytes, 0xA5);
  restore(packed, dtype, out.data(), bytes, execution);
  return out;
}

void compare_metrics(FirstDifference& first, const ErrorMetrics& expected, const ErrorMetrics& actual) {
  constexpr double kRelative = 1e-5;
  const auto sum = [&](std::string_view what, auto member, double tolerance) {
    const auto value = static_cast<double>(expected.sums.*member);
    first.compare(what, value, static_cast<double>(actual.sums.*member), tolerance * value);
  };
  sum("the signal", &math::ErrorSums::signal, kRelative);
  sum("the squared error", &math::ErrorSums::noise, kRelative);
  sum("the absolute error", &math::ErrorSums::abs_error, kRelative);
  sum("the largest error", &math::ErrorSums::max_abs_error, kRelative);
  sum("the count of non-zero values", &math::ErrorSums::nonzero, 0);
  sum("the count of zeroed values", &math::ErrorSums::zeroed, 0);
  sum("the count of non-finite values", &math::ErrorSums::nonfinite, 0);
  first.compare("the cosine", expected.cosine(), actual.cosine(), kRelative);
  first.compare("the worst row", expected.worst_row_sqnr_db, actual.worst_row_sqnr_db, 1e-4);
  // The median is rounded to 0.01 dB, so two nearly equal values can round to neighbouring steps.
  first.compare("the median row", expected.median_row_sqnr_db, actual.median_row_sqnr_db, 0.0101);
  first.compare("the count of dead rows", static_cast<double>(expected.dead_rows),
                static_cast<double>(actual.dead_rows), 0);
}

}  // namespace

ReferenceOutcome reference_outcome(const TensorView& view, const Trial& trial, const Execution& execution) {
  Execution reference(reference_backend(), execution.threads(), {execution.stop_token()});
  ReferenceOutcome outcome{quantize(view, trial.format, reference),
                           measure(view, {trial}, reference).front()};
  for (const DType dtype : {DType::f32, DType::f64, DType::f16, DType::bf16})
    outcome.restored[dtype] = restored_bytes(outcome.packed, dtype, reference);
  return outcome;
}

std::string difference_from_reference(const TensorView& view, const Trial& trial, Execution& execution) {
  return difference_from(reference_outcome(view, trial, execution), view, trial, execution);
}

std::string difference_from(const ReferenceOutcome& outcome, const TensorView& view, const Trial& trial,
                            Execution& execution) {
  FirstDifference first;
  const PackedTensor& expected = outcome.packed;
  const PackedTensor actual = quantize(view, trial.format, execution);
  first.compare("the mean scale", expected.scale_offset, actual.scale_offset, 0);
  first.compare("the tensor's scale", expected.tensor_scale, actual.tensor_scale, 0);
  if (expected.levels != actual.levels) return "the fitted levels differ";
  if (expected.group_absmax != actual.group_absmax) return "the scales' scales differ";
  first.compare("the scales", expected.scales, actual.scales);
  first.compare("the codes", expected.codes, actual.codes);
  for (const auto& [dtype, bytes] : outcome.restored) {
    first.compare(fmt::format("the values restored to {}", name_of(dtype)), bytes,
                  restored_bytes(expected, dtype, execution));
  }
  compare_metrics(first, outcome.metrics, measure(view, {trial}, execution).front());
  return first.text;
}

}  // namespace quantscope
