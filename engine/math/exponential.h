// e^x from additions and products alone. The libraries' versions differ in their last bits between the
// processor and the GPU, and gradients must not.
#pragma once

#include "engine/math/portable.h"

namespace quantscope::math {

constexpr float kExponentLimit = 87.0F;
constexpr float kLog2E = 1.44269504F;
// The first part has so few bits that its product with a power is exact.
constexpr float kLn2High = 0.693359375F;
constexpr float kLn2Low = -2.12194440e-4F;
constexpr int kExponentialTerms = 8;

// Of Taylor's series, the highest power first.
QS_HOST_DEVICE constexpr float exponential_coefficient(int term) {
  float factorial = 1;
  for (int factor = 2; factor < kExponentialTerms - term; ++factor) factorial *= static_cast<float>(factor);
  return 1 / factorial;
}

// Within 2 ulp. It is zero below -kExponentLimit, and stops growing above kExponentLimit.
QS_HOST_DEVICE float exponential(float x) {
  if (x < -kExponentLimit) return 0;
  const float bounded = smaller(x, kExponentLimit);
  const float power = rintf(bounded * kLog2E);
  const float rest = (bounded - power * kLn2High) - power * kLn2Low;
  float sum = exponential_coefficient(0);
  QS_UNROLL_LOOP
  for (int term = 1; term < kExponentialTerms; ++term) sum = sum * rest + exponential_coefficient(term);
  return sum * float_from_bits(static_cast<std::uint32_t>(static_cast<int>(power) + 127) << 23U);
}

}  // namespace quantscope::math
