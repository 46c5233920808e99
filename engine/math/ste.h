// A quantizer with a straight-through estimator, for one finite value x. Throughout, u is x / step, and q is
// u rounded and clamped to an integer code.
#pragma once

#include "engine/math/coding.h"
#include "engine/math/exponential.h"

namespace quantscope::math {

// Selects the factor by which the upstream gradient is multiplied where it passes; see input_gradient().
enum class Shaping : std::uint8_t { none, tanh_of_error, signed_error };
// Selects the step's gradient. With `residual` it is q - u. With `residual_or_code` it is q - u where the
// gradient for x passes, and q elsewhere.
enum class StepRule : std::uint8_t { none, residual, residual_or_code };

// A grid and an estimator, in the form that kernels take.
struct Ste {
  float step = 1;
  float lowest_code = -4;
  float highest_code = 3;
  // The gradient for x passes where u lies between these two bounds, inclusive.
  float first_passed = -FLT_MAX;
  float last_passed = FLT_MAX;
  float delta = 0;
  Rounding rounding = Rounding::away;
  Shaping shaping = Shaping::none;
  StepRule step_rule = StepRule::none;
};

constexpr float kLeastTanhStep = 1e-5F;

// A value with its code. `forward` is q times the step, which is what a model computes with.
struct Rounded {
  float x;
  float u;
  float q;
  float forward;
};

QS_HOST_DEVICE Rounded round_to_code(const Ste& ste, float x, float u) {
  const float within = smaller(larger(u, ste.lowest_code), ste.highest_code);
  const float q = (ste.rounding == Rounding::even ? rintf(within) : roundf(within)) + 0.0F;  // never -0
  return {x, u, q, saturate(q * ste.step)};
}

QS_HOST_DEVICE Rounded round_to_code(const Ste& ste, float x) {
  return round_to_code(ste, x, saturate(x / ste.step));
}

QS_HOST_DEVICE bool passes(const Ste& ste, const Rounded& value) {
  return value.u >= ste.first_passed && value.u <= ste.last_passed;
}

QS_HOST_DEVICE bool is_clipped(const Ste& ste, const Rounded& value) {
  return value.u < ste.lowest_code || value.u > ste.highest_code;
}

// Returns the estimated gradient for x, given the gradient for the rounded value.
QS_HOST_DEVICE float input_gradient(const Ste& ste, const Rounded& value, float upstream) {
  if (!passes(ste, value)) return 0;
  if (ste.shaping == Shaping::none) return upstream;
  if (ste.shaping == Shaping::tanh_of_error) {
    const float distance = fabsf(value.x - value.forward) / larger(ste.step, kLeastTanhStep);
    const float tanh = 1 - 2 / (exponential(distance + distance) + 1);
    return upstream * (1 - tanh * tanh);
  }
  return saturate(upstream * (1 + copysignf(ste.delta, upstream) * (value.u - value.q)));
}

// Returns the step's gradient for an upstream gradient of 1, before the estimator's step_factor().
QS_HOST_DEVICE float step_slope(const Ste& ste, const Rounded& value) {
  if (ste.step_rule == StepRule::none) return 0;
  return ste.step_rule == StepRule::residual || passes(ste, value) ? value.q - value.u : value.q;
}

// Describes the quantizer smoothed by Gaussian noise on x. Its slope is a sum of bell curves, one at each
// jump between two codes.
struct Smoothing {
  float step = 1;
  float lowest_code = -4;
  float last_first_code = -4;  // the highest code above which `bells` jumps still follow
  int bells = 7;               // the jumps summed; all others are over six deviations away
  float sharpness = 2;         // step / sigma
};

constexpr float kInverseRootTwoPi = 0.39894228F;

QS_HOST_DEVICE float smoothed_slope(const Smoothing& smoothing, float x) {
  const float u = saturate(x / smoothing.step);
  const int reach = smoothing.bells / 2;
  const float first = smaller(larger(floorf(u) - static_cast<float>(reach), smoothing.lowest_code),
                              smoothing.last_first_code);
  float sum = 0;
  float jump = first + 0.5F;
  for (int bell = 0; bell < smoothing.bells; ++bell, jump += 1) {
    const float deviations = (u - jump) * smoothing.sharpness;
    sum += exponential(deviations * deviations * -0.5F);
  }
  return sum * (smoothing.sharpness * kInverseRootTwoPi);
}

// The sums that compare an estimator with the smoothed quantizer. Here g is the upstream gradient, h the
// gradient for x, and d the smoothed slope. Even the counts are doubles, so that a GPU reduces all members
// alike.
struct ProbeSums {
  double upstream = 0;  // g^2
  double gradient = 0;  // h^2
  double cross = 0;     // h g d
  double smoothed = 0;  // (g d)^2
  double step = 0;
  double dead = 0;
  double clipped = 0;
};

QS_HOST_DEVICE void add_probe(ProbeSums& sums, const Ste& ste, float x, float upstream, float slope) {
  const Rounded value = round_to_code(ste, x);
  const double g = upstream;
  const double h = input_gradient(ste, value, upstream);
  const double ideal = g * static_cast<double>(slope);
  sums.upstream += g * g;
  sums.gradient += h * h;
  sums.cross += h * ideal;
  sums.smoothed += ideal * ideal;
  sums.step += g * static_cast<double>(step_slope(ste, value));
  sums.dead += input_gradient(ste, value, 1) == 0 ? 1 : 0;
  sums.clipped += is_clipped(ste, value) ? 1 : 0;
}

QS_HOST_DEVICE void merge(ProbeSums& sums, const ProbeSums& other) {
  sums.upstream += other.upstream;
  sums.gradient += other.gradient;
  sums.cross += other.cross;
  sums.smoothed += other.smoothed;
  sums.step += other.step;
  sums.dead += other.dead;
  sums.clipped += other.clipped;
}

// Sums over the rounding error e = forward - x.
struct StepErrorSums {
  double squared = 0;  // e^2
  double step = 0;     // e times the step's slope
};

QS_HOST_DEVICE void add_step_error(StepErrorSums& sums, const Ste& ste, float x) {
  const Rounded value = round_to_code(ste, x);
  const double error = value.forward - x;
  sums.squared += error * error;
  sums.step += error * static_cast<double>(step_slope(ste, value));
}

}  // namespace quantscope::math
