#pragma once

#include <optional>

#include "engine/core/count.h"
#include "engine/math/error_sums.h"

namespace quantscope {

// Returns the ratio of two sums of squares in decibels. It is infinite if there is no noise.
double sqnr_db(double signal, double noise);

// The error of one format on one tensor, over its finite values. If no value is finite, every metric is
// empty.
struct ErrorMetrics {
  math::ErrorSums sums;
  Count elements = 0;
  Count dead_rows = 0;  // rows that are not all zeros, but are restored as all zeros
  // These two leave out rows that are all zeros. The median is exact to 0.01 dB.
  std::optional<double> worst_row_sqnr_db;
  std::optional<double> median_row_sqnr_db;

  [[nodiscard]] Count finite() const { return elements - sums.nonfinite; }
  [[nodiscard]] std::optional<double> rms() const;  // of the original values
  [[nodiscard]] std::optional<double> mse() const;
  [[nodiscard]] std::optional<double> rmse() const;
  [[nodiscard]] std::optional<double> mae() const;
  [[nodiscard]] std::optional<double> max_abs_error() const;
  [[nodiscard]] std::optional<double> sqnr_db() const;
  [[nodiscard]] std::optional<double> cosine() const;
  // Returns the fraction of the non-zero values that are restored as zero.
  [[nodiscard]] std::optional<double> zeroed_share() const;

 private:
  [[nodiscard]] std::optional<double> if_any(double value) const;
  [[nodiscard]] double mean(double sum) const;
};

}  // namespace quantscope
