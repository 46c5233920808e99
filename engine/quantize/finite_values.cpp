#include "engine/quantize/finite_values.h"

#include <array>
#include <numeric>

#include "engine/backends/chunking.h"

namespace quantscope {
namespace {

// The result is not finite if any value is not.
float largest_magnitude_in(FloatSpan values) {
  std::int32_t largest = 0;
  for (const float value : values)
    largest = std::max(largest, static_cast<std::int32_t>(math::bits_of(value) & 0x7FFFFFFFU));
  return math::float_from_bits(static_cast<std::uint32_t>(largest));
}

}  // namespace

FloatSpan read_floats(const TensorView& view, Range positions, WorkerQueue& worker,
                      const std::stop_token& stop) {
  return worker.as_floats(worker.read(view, positions, stop));
}

bool all_finite(FloatSpan values) {
  // Adding 1 to the exponent carries into the sign bit only for NaN and infinity.
  std::uint32_t carries = 0;
  for (const float value : values) carries |= (math::bits_of(value) & 0x7F800000U) + 0x800000U;
  return (carries >> 31U) == 0;
}

FloatSpan as_coded(FloatSpan values, float clip, WorkerQueue& worker) {
  if (clip >= FLT_MAX && all_finite(values)) return values;
  const auto coded = worker.host_array<float>(values.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    coded[i] = math::clamp_magnitude(math::finite_or_zero(values[i]), clip);
  return coded;
}

void keep_finite(FloatSpan& values, FloatSpan& partner, WorkerQueue& worker) {
  if (all_finite(values) && all_finite(partner)) return;
  const auto kept = worker.host_array<float>(values.size());
  const auto kept_partner = worker.host_array<float>(values.size());
  std::size_t count = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    kept[count] = values[i];
    kept_partner[count] = partner.empty() ? 0 : partner[i];
    count += math::is_finite(kept[count]) && math::is_finite(kept_partner[count]) ? 1 : 0;
  }
  values = kept.first(count);
  if (!partner.empty()) partner = kept_partner.first(count);
}

void stream_finite(const TensorView& view, Execution& execution,
                   const std::function<Execution::Merge(FloatSpan, WorkerQueue&)>& visit) {
  const Chunking chunking(view, execution.backend());
  execution.run_on_workers(chunking.chunks(), [&](Count chunk, WorkerQueue& worker) {
    FloatSpan values = read_floats(view, chunking.range(chunk), worker, execution.stop_token());
    FloatSpan none;
    keep_finite(values, none, worker);
    Execution::Merge merge = values.empty() ? Execution::Merge() : visit(values, worker);
    execution.advance(chunking.range(chunk).size());
    return merge;
  });
}

Magnitudes magnitudes_of(FloatSpan finite) {
  constexpr std::size_t kSums = 8;  // side by side, so that the loop vectorises
  std::array<double, kSums> sums{};
  std::size_t i = 0;
  for (; i + kSums <= finite.size(); i += kSums) {
    for (std::size_t k = 0; k < kSums; ++k) sums[k] += static_cast<double>(fabsf(finite[i + k]));
  }
  for (; i < finite.size(); ++i) sums[0] += static_cast<double>(fabsf(finite[i]));
  return {finite.size(), std::accumulate(sums.begin(), sums.end(), 0.0), largest_magnitude_in(finite)};
}

Magnitudes magnitudes_of(const TensorView& view, Execution& execution) {
  Magnitudes total;
  stream_finite(view, execution, [&](FloatSpan values, WorkerQueue&) -> Execution::Merge {
    return [&total, part = magnitudes_of(values)] { total += part; };
  });
  return total;
}

}  // namespace quantscope
