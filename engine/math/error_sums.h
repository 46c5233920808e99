// The sums behind every error metric, for original x, restored r and error e = r - x.
#pragma once

#include "engine/math/portable.h"

namespace quantscope::math {

struct ErrorSums {
  double signal = 0;    // sum of x^2
  double noise = 0;     // sum of e^2
  double cross = 0;     // sum of x r
  double restored = 0;  // sum of r^2
  double abs_error = 0;
  double max_abs_error = 0;
  std::uint64_t nonzero = 0;
  std::uint64_t zeroed = 0;  // non-zero values restored as zero
  std::uint64_t nonfinite = 0;
};

QS_HOST_DEVICE void add_error(ErrorSums& sums, float original, float restored) {
  if (!is_finite(original)) {
    ++sums.nonfinite;
    return;
  }
  const double x = original;
  const double r = restored;
  const double error = fabs(r - x);
  sums.signal += x * x;
  sums.noise += error * error;
  sums.cross += x * r;
  sums.restored += r * r;
  sums.abs_error += error;
  sums.max_abs_error = larger(sums.max_abs_error, error);
  sums.nonzero += x != 0 ? 1 : 0;
  sums.zeroed += x != 0 && r == 0 ? 1 : 0;
}

QS_HOST_DEVICE void merge(ErrorSums& sums, const ErrorSums& other) {
  sums.signal += other.signal;
  sums.noise += other.noise;
  sums.cross += other.cross;
  sums.restored += other.restored;
  sums.abs_error += other.abs_error;
  sums.max_abs_error = larger(sums.max_abs_error, other.max_abs_error);
  sums.nonzero += other.nonzero;
  sums.zeroed += other.zeroed;
  sums.nonfinite += other.nonfinite;
}

// The sums over a short run of finite values, in float32, as the fast kernels accumulate them.
struct ShortSums {
  float signal = 0;
  float noise = 0;
  float signal_error = 0;  // sum of x e: it keeps a cosine near 1 precise, where x r would not
  float abs_error = 0;
  float max_abs_error = 0;
  std::uint32_t nonzero = 0;
  std::uint32_t survivors = 0;  // non-zero values that are restored as non-zero
};

QS_HOST_DEVICE void add_error(ShortSums& sums, float original, float restored) {
  const float error = restored - original;
  sums.signal = fmaf(original, original, sums.signal);
  sums.noise = fmaf(error, error, sums.noise);
  sums.signal_error = fmaf(original, error, sums.signal_error);
  sums.abs_error += fabsf(error);
  sums.max_abs_error = fmaxf(sums.max_abs_error, fabsf(error));
  sums.nonzero += original != 0 ? 1 : 0;
  sums.survivors += original != 0 && restored != 0 ? 1 : 0;
}

// False if float32 has overflowed, underflowed or lost digits to cancellation. The caller must then sum that
// run again in an ErrorSums.
QS_HOST_DEVICE bool is_precise(const ShortSums& sums) {
  const bool in_range = sums.signal < 1e37F && sums.noise < 1e37F;
  const bool signal_held = sums.nonzero == 0 || sums.signal > 1e-30F;
  const bool noise_held = sums.max_abs_error == 0 || sums.noise > 1e-30F;
  // Where no value survives, a zero may still have been restored as something else.
  const bool restored_held =
      sums.survivors == 0 ? sums.noise == sums.signal : sums.noise < 0.9F * sums.signal;
  return in_range && signal_held && noise_held && restored_held;
}

QS_HOST_DEVICE void merge(ErrorSums& sums, const ShortSums& run) {
  const double signal = run.signal;
  const double noise = run.noise;
  const double signal_error = run.signal_error;
  sums.signal += signal;
  sums.noise += noise;
  if (run.survivors != 0) {
    sums.cross += signal + signal_error;
    sums.restored += signal + 2 * signal_error + noise;
  }
  sums.abs_error += static_cast<double>(run.abs_error);
  sums.max_abs_error = larger(sums.max_abs_error, static_cast<double>(run.max_abs_error));
  sums.nonzero += run.nonzero;
  sums.zeroed += run.nonzero - run.survivors;
}

}  // namespace quantscope::math
