#include "engine/quantize/rotation.h"

#include <algorithm>
#include <cmath>

#include "engine/math/coding.h"

namespace quantscope {

void rotate_runs(std::span<float> values, Count length) {
  // In float64, no sum overflows.
  std::vector<double> run(length);
  const double factor = 1 / std::sqrt(static_cast<double>(length));
  for (float* first = values.data(); first != values.data() + values.size(); first += length) {
    for (Count i = 0; i < length; ++i) run[i] = math::finite_or_zero(first[i]);
    for (Count half = 1; half < length; half *= 2) {
      for (double* pair = run.data(); pair != run.data() + length; pair += 2 * half) {
        for (Count i = 0; i < half; ++i) {
          const double difference = pair[i] - pair[half + i];
          pair[i] += pair[half + i];
          pair[half + i] = difference;
        }
      }
    }
    for (Count i = 0; i < length; ++i)
      first[i] = static_cast<float>(std::clamp<double>(run[i] * factor, -FLT_MAX, FLT_MAX));
  }
}

RotatedSource::RotatedSource(const TensorView& view, Count length)
    : original_(view),
      length_(length),
      catalog_{.tensors = {float_tensor_info(view.info().name, {view.rows(), view.columns()}, DType::f32)}} {}

Range RotatedSource::runs_around(Range positions) const {
  return {positions.begin / length_ * length_, math::divide_up(positions.end, length_) * length_};
}

void RotatedSource::read(std::size_t /*tensor*/, Range values, void* out) const {
  const Range whole = runs_around(values);
  std::vector<float> rotated = read_floats(original_, whole);
  rotate_runs(rotated, length_);
  std::copy_n(&rotated[values.begin - whole.begin], values.size(), static_cast<float*>(out));
}

}  // namespace quantscope
