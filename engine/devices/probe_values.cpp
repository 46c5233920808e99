#include "engine/devices/probe_values.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>

namespace quantscope {
namespace {

template <class T>
T stored_as(float value) {
  if (math::is_finite(value)) return math::from_float<T>(value);
  if constexpr (std::is_floating_point_v<T>) {
    return value;
  } else {
    return {0x7FFF};  // NaN in both 16-bit types
  }
}

}  // namespace

std::vector<float> awkward_values(Count count, bool with_extremes) {
  std::vector<float> values(count);
  for (Count i = 0; i < count; ++i) {
    // Steps of the golden ratio spread evenly and never repeat.
    const double turns = 0.6180339887498949 * static_cast<double>(i + 1);
    const double even = 2 * (turns - std::floor(turns)) - 1;
    float value = static_cast<float>(even / (1.02 - std::abs(even)));
    if (i % 7 == 3) value = std::round(value) + 0.5F;
    if (i % 29 == 11) value = 0;
    if (i % 509 == 100) value = 127;  // makes the INT8 step 1, and the halves ties
    const Count zone = with_extremes ? i / 300 % 16 : 0;
    if (zone == 2) value = 0;
    if (zone == 4) value *= 1e-25F;
    if (zone == 6) value *= 1e-41F;
    if (zone == 8 && i % 50 == 0) value = i % 100 == 0 ? NAN : -INFINITY;
    if (zone == 13) value *= 1e28F;
    if (zone == 15 && i % 100 == 0) value = std::copysign(FLT_MAX, value);
    values[i] = value;
  }
  return values;
}

RepeatingSource::RepeatingSource(const std::vector<float>& pattern, DType dtype, Shape shape)
    : catalog_{.label = "probe", .tensors = {float_tensor_info("probe", std::move(shape), dtype)}},
      pattern_(pattern.size() * size_of(dtype)) {
  visit_dtype(dtype, [&]<class T>(T) {
    std::transform(pattern.begin(), pattern.end(), reinterpret_cast<T*>(pattern_.data()), stored_as<T>);
  });
}

void RepeatingSource::read(std::size_t tensor, Range values, void* out) const {
  const Count size = size_of(catalog_.tensors[tensor].dtype);
  auto* target = static_cast<std::byte*>(out);
  for (Range bytes{values.begin * size, values.end * size}; !bytes.empty();) {
    const Count within = bytes.begin % pattern_.size();
    const Count length = std::min(bytes.size(), pattern_.size() - within);
    target = std::copy_n(&pattern_[within], length, target);
    bytes.begin += length;
  }
}

}  // namespace quantscope
