// Quantizes matrices for the least error in their outputs. With only the diagonal of H this is the method
// `weighted`, and with all of H it is `gptq`.
#pragma once

#include <map>
#include <mutex>

#include "engine/calibration/methods/hessian.h"
#include "engine/formats/packed_tensor.h"

namespace quantscope {

// One serves all matrices that have the same input. Threads that share it must each have an execution.
class CalibratedEncoder {
 public:
  // H must be finite.
  explicit CalibratedEncoder(Hessian hessian) : hessian_(std::move(hessian)) {}

  [[nodiscard]] const Hessian& hessian() const { return hessian_; }
  // The format must be able to hold the view's rows. If it cannot be calibrated, values are rounded plainly.
  PackedTensor encode(const TensorView& view, const Format& format, Execution& execution);

 private:
  const RoundingOrder& order_for(Count block, Execution& execution);

  Hessian hessian_;
  std::mutex mutex_;
  std::map<Count, RoundingOrder> orders_;  // by the length of a block
};

// Returns a view's values after they have been packed, with the rows end to end.
std::vector<float> restored_floats(const PackedTensor& packed, Execution& execution);

}  // namespace quantscope
