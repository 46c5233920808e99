// The arithmetic of a language model on one value.
#pragma once

#include "engine/math/exponential.h"

namespace quantscope::math {

struct Activation {
  enum class Kind : std::uint8_t { silu, gelu_tanh, gelu, relu, soft_cap };

  Kind kind = Kind::silu;
  float cap = 0;  // A soft cap gives cap * tanh(x / cap).
};

// The tanh form of GELU is x * sigmoid(x * (kGeluLinear + kGeluCubic * x * x)).
constexpr float kGeluLinear = 1.5957691216F;
constexpr float kGeluCubic = 0.0713548163F;

QS_HOST_DEVICE float activate(Activation activation, float x) {
  switch (activation.kind) {
    case Activation::Kind::silu: return x / (1 + exponential(-x));
    case Activation::Kind::gelu_tanh: return x / (1 + exponential(-x * (kGeluLinear + kGeluCubic * x * x)));
    case Activation::Kind::gelu: return 0.5F * x * (1 + erff(x * 0.70710678F));
    case Activation::Kind::relu: return larger(x, 0.0F);
    case Activation::Kind::soft_cap: break;
  }
  return activation.cap * tanhf(x / activation.cap);
}

// Returns the derivative of activate().
QS_HOST_DEVICE float activation_slope(Activation activation, float x) {
  using Kind = Activation::Kind;
  if (activation.kind == Kind::relu) return x > 0 ? 1 : 0;
  if (activation.kind == Kind::gelu)
    return 0.5F * (1 + erff(x * 0.70710678F)) + 0.39894228F * x * exponential(-0.5F * x * x);
  if (activation.kind == Kind::soft_cap) {
    const float share = tanhf(x / activation.cap);
    return 1 - share * share;
  }
  const float linear = activation.kind == Kind::silu ? 1 : kGeluLinear;
  const float bend = activation.kind == Kind::silu ? 0 : kGeluCubic * x * x;
  const float gate = 1 / (1 + exponential(-x * (linear + bend)));
  return gate * (1 + x * (1 - gate) * (linear + 3 * bend));
}

// What a softmax needs to know of some of one position's logits.
struct LogitSums {
  double sum = 0;  // of exp(logit - top); it is NaN if a logit is not finite
  float top = 0;
  std::uint32_t top_index = 0;  // the first at which the top occurs
  double target = 0;            // the logit of the token that follows, or 0 if that is not among these
};

struct LogitComparison {
  LogitSums original;
  LogitSums other;
  double cross = 0;  // the sum of exp(original - its top) * (original - other)
};

}  // namespace quantscope::math
