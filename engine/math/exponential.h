// Computes e^x from additions and products alone. The library functions of the CPU and the GPU differ in
// their last bits, but gradients must be identical on both.
#pragma once

#include "engine/math/portable.h"

namespace quantscope::math {

constexpr float kExponentLimit = 87.0F;
constexpr float kLog2E = 1.44269504F;
// ln 2 is split in two. The high part has so few bits that its product with any integer power used here is
// exact.
constexpr float kLn2High = 0.693359375F;
constexpr float kLn2Low = -2.12194440e-4F;
constexpr int kExponentialTerms = 8;

// Returns a coefficient of the Taylor series. Term 0 is that of the highest power.
QS_HOST_DEVICE constexpr float exponential_coefficient(int term) {
  float factorial = 1;
  for (int factor = 2; factor < kExponentialTerms - term; ++factor) factorial *= static_cast<float>(factor);
  return 1 / factorial;
}

// The result is within 2 ulp. It is zero below -kExponentLimit, and stops growing above kExponentLimit.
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
