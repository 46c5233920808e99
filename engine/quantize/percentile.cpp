#include "engine/quantize/percentile.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "engine/quantize/finite_values.h"

namespace quantscope {
namespace {

// Magnitudes sort as their bit patterns do, so one pass counts the upper 16 bits and another the lower 16.
constexpr std::size_t kHalfValues = std::size_t{1} << 16U;

// Returns how many values have each key. Keys from `keys` on are not counted.
template <class KeyOf>
std::vector<Count> count_keys(const TensorView& view, std::size_t keys, Execution& execution,
                              const KeyOf& key_of) {
  std::vector<Count> totals(keys);
  stream_finite(view.in_stored_order(), execution, [&](FloatSpan values, WorkerQueue&) -> Execution::Merge {
    std::vector<std::uint32_t> counts(keys);
    for (const float value : values) {
      if (const std::size_t key = key_of(math::bits_of(std::abs(value))); key < keys) ++counts[key];
    }
    return [&totals, counts = std::move(counts)] {
      std::ranges::transform(totals, counts, totals.begin(), std::plus());
    };
  });
  return totals;
}

// Returns the key of the value with this rank, and changes `rank` to its rank among the values with that key.
std::uint32_t key_at_rank(const Count* counts, Count& rank) {
  std::uint32_t key = 0;
  for (; key + 1 < kHalfValues && rank >= counts[key]; ++key) rank -= counts[key];
  return key;
}

}  // namespace

float percentile_magnitude(const TensorView& view, double percent, Execution& execution) {
  const std::vector<Count> uppers =
      count_keys(view, kHalfValues, execution, [](std::uint32_t bits) { return bits >> 16U; });
  const Count finite = std::accumulate(uppers.begin(), uppers.end(), Count{0});
  if (finite == 0) return 0;
  const double place = percent / 100 * static_cast<double>(finite - 1);
  const Count below = std::min(static_cast<Count>(place), finite - 1);
  std::array<Count, 2> ranks = {below, std::min(below + 1, finite - 1)};
  const std::array<std::uint32_t, 2> upper = {key_at_rank(uppers.data(), ranks[0]),
                                              key_at_rank(uppers.data(), ranks[1])};
  const std::vector<Count> lowers = count_keys(view, 2 * kHalfValues, execution, [&](std::uint32_t bits) {
    return (bits >> 16U == upper[0] ? 0 : bits >> 16U == upper[1] ? 1 : 2) * kHalfValues + bits % kHalfValues;
  });
  const auto value = [&](std::size_t i) -> double {
    return math::float_from_bits(upper[i] << 16U |
                                 key_at_rank(&lowers[upper[i] == upper[0] ? 0 : kHalfValues], ranks[i]));
  };
  return static_cast<float>(std::lerp(value(0), value(1), place - static_cast<double>(below)));
}

}  // namespace quantscope
