// Estimates what a format and a method would cost a whole matrix, from one panel of its rows.
#pragma once

#include "engine/calibration/methods/calibrated_encoder.h"

namespace quantscope {

class SampledRows {
 public:
  // Draws rows at even steps through their importance, which is their weight times their sum of squares.
  // Without `row_weights`, all weigh 1.
  SampledRows(const TensorView& view, std::span<const float> row_weights, Execution& execution);

  struct Errors {
    double signal = 0;  // These two are plain sums of squares of the sample.
    double noise = 0;
    double cost = 0;  // the estimate of the sum of weight * e * H * e over all rows
  };
  // It works on the calling thread alone, so that trials can run side by side.
  // A null encoder rounds to the nearest code. The columns are multiplied by `scales`, if there are any,
  // before they are quantized, and divided after.
  [[nodiscard]] Errors errors_under(const Format& format, CalibratedEncoder* encoder, const Hessian& judge,
                                    std::span<const float> scales, const Execution& caller) const;

 private:
  Count columns_;
  float absmax_ = 0;  // of the whole matrix
  std::vector<float> values_;
  std::vector<double> factors_;  // how many rows each stands for, times its weight
};

}  // namespace quantscope
