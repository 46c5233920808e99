// Chunks as finite float32 in host memory, which is what the estimators' kernels take.
#pragma once

#include <span>

#include "engine/backends/execution.h"

namespace quantscope {

using FloatSpan = std::span<const float>;

// NaN and infinity included.
FloatSpan read_floats(const TensorView& view, Range positions, WorkerQueue& worker,
                      const std::stop_token& stop);

bool all_finite(FloatSpan values);
// As a format sees them: clipped, and with zero for what is not finite.
FloatSpan as_coded(FloatSpan values, float clip, WorkerQueue& worker);
// Leaves out each position at which either is not finite. The partner may be empty.
void keep_finite(FloatSpan& values, FloatSpan& partner, WorkerQueue& worker);

// The visitor runs in parallel, on each chunk that has a finite value; what it returns runs in order.
void stream_finite(const TensorView& view, Execution& execution,
                   const std::function<Execution::Merge(FloatSpan values, WorkerQueue&)>& visit);

// Of the finite values.
struct Magnitudes {
  Count count = 0;
  double sum = 0;
  float largest = 0;

  [[nodiscard]] double mean() const { return count > 0 ? sum / static_cast<double>(count) : 0; }
};

Magnitudes magnitudes_of(FloatSpan finite);
Magnitudes magnitudes_of(const TensorView& view, Execution& execution);

}  // namespace quantscope
