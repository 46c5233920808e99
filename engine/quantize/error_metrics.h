#pragma once

#include <optional>

#include "engine/core/count.h"
#include "engine/math/error_sums.h"

namespace quantscope {

// Infinite for an exact round trip.
double sqnr_db(double signal, double noise);

// The error of one format on one tensor. Where no value is finite there are no metrics.
struct ErrorMetrics {
  math::ErrorSums sums;
  Count elements = 0;
  Count dead_rows = 0;
  // Of the rows that are not all zeros.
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
  [[nodiscard]] std::optional<double> zeroed_share() const;

 private:
  [[nodiscard]] std::optional<double> if_any(double value) const;
  [[nodiscard]] double mean(double sum) const;
};

}  // namespace quantscope
