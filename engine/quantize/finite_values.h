// Reads tensors as float32 in host memory, and deals with NaN and infinity for kernels that cannot take them.
#pragma once

#include <span>

#include "engine/backends/execution.h"

namespace quantscope {

using FloatSpan = std::span<const float>;

// The result may hold NaN and infinity. Like the other spans here, it may lie in the worker's memory.
FloatSpan read_floats(const TensorView& view, Range positions, WorkerQueue& worker,
                      const std::stop_token& stop);

bool all_finite(FloatSpan values);
// Returns the values as a format codes them: clipped, and with zero in the place of NaN and infinity.
FloatSpan as_coded(FloatSpan values, float clip, WorkerQueue& worker);
// Removes from both spans every position at which either is not finite. `partner` may be empty.
void keep_finite(FloatSpan& values, FloatSpan& partner, WorkerQueue& worker);

// Calls `visit` in parallel with the finite values of each chunk that has any. The merges that it returns run
// in order.
void stream_finite(const TensorView& view, Execution& execution,
                   const std::function<Execution::Merge(FloatSpan values, WorkerQueue&)>& visit);

// The count, sum and maximum of the magnitudes of the finite values.
struct Magnitudes {
  Count count = 0;
  double sum = 0;
  float largest = 0;

  void operator+=(const Magnitudes& other) {
    *this = {count + other.count, sum + other.sum, largest > other.largest ? largest : other.largest};
  }
  [[nodiscard]] double mean() const { return count > 0 ? sum / static_cast<double>(count) : 0; }
};

Magnitudes magnitudes_of(FloatSpan finite);
Magnitudes magnitudes_of(const TensorView& view, Execution& execution);

}  // namespace quantscope
