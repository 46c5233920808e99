#include "engine/quantize/error_metrics.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace quantscope {

double sqnr_db(double signal, double noise) {
  return noise == 0 ? std::numeric_limits<double>::infinity() : 10 * std::log10(signal / noise);
}

std::optional<double> ErrorMetrics::if_any(double value) const {
  return finite() > 0 ? std::optional(value) : std::nullopt;
}

double ErrorMetrics::mean(double sum) const {
  return sum / static_cast<double>(std::max<Count>(finite(), 1));
}

std::optional<double> ErrorMetrics::rms() const {
  return if_any(std::sqrt(mean(sums.signal)));
}

std::optional<double> ErrorMetrics::mse() const {
  return if_any(mean(sums.noise));
}

std::optional<double> ErrorMetrics::rmse() const {
  return if_any(std::sqrt(mean(sums.noise)));
}

std::optional<double> ErrorMetrics::mae() const {
  return if_any(mean(sums.abs_error));
}

std::optional<double> ErrorMetrics::max_abs_error() const {
  return if_any(sums.max_abs_error);
}

std::optional<double> ErrorMetrics::sqnr_db() const {
  return if_any(quantscope::sqnr_db(sums.signal, sums.noise));
}

std::optional<double> ErrorMetrics::cosine() const {
  if (sums.noise == 0) return if_any(1);
  if (sums.signal == 0 || sums.restored == 0) return std::nullopt;
  return std::clamp(sums.cross / (std::sqrt(sums.signal) * std::sqrt(sums.restored)), -1.0, 1.0);
}

std::optional<double> ErrorMetrics::zeroed_share() const {
  return if_any(static_cast<double>(sums.zeroed) / static_cast<double>(std::max<Count>(sums.nonzero, 1)));
}

}  // namespace quantscope
