#include "engine/calibration/methods/drift.h"

#include <algorithm>
#include <numeric>

#include "engine/backends/cpu/matrix_product.h"

namespace quantscope {

void correct_drift(BatchRun& batch, const Drift& drift, const Hessian& hessian, DeviceMatrix weight) {
  const auto [state, wanted, inputs, bias] = drift;
  const SharedMatrix outputs = batch.make(state.rows, state.columns);
  batch.for_windows(state.rows, [&](Range own, WorkerQueue&) {
    for (Count first = own.begin * weight.rows; first < own.end * weight.rows; first += weight.rows) {
      for (Count i = 0; i < weight.rows; ++i)
        outputs->matrix.data[first + i] = drift.wanted.data[first + i] - drift.state.data[first + i] -
                                          (drift.bias != nullptr ? drift.bias[i] : 0);
    }
  });
  // The mean product of the inputs and what the outputs lack.
  const Count size = hessian.size();
  Execution& execution = batch.execution();
  std::vector<float> change(weight.size());
  cpu::compute({weight.rows, size, inputs.rows, outputs->matrix.data, weight.rows, inputs.data, size, false,
                change.data(), size, 1 / static_cast<float>(inputs.rows), false, true},
               execution);
  cpu::compute({weight.rows, size, size, weight.data, size, hessian.full.data(), size, false, change.data(),
                size, -1, true},
               execution);

  // Most of an error cannot be predicted, and whatever is fitted to that part is added to it on another text.
  // So the damping is far stronger than that for rounding.
  constexpr float kRidge = 10;
  std::vector<Count> order(size);
  std::iota(order.begin(), order.end(), 0);
  hessian.factor(order, kRidge * hessian.damping(), execution)
      .solve({change.data(), weight.rows, size}, execution);
  for (Count i = 0; i < change.size(); ++i) weight.data[i] += math::finite_or_zero(change[i]);
}

}  // namespace quantscope
