// The few primitives that engine/math needs, spelled so that host and device compilers agree.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define QS_HOST_DEVICE __host__ __device__ inline
#else
#define QS_HOST_DEVICE inline
#endif

#ifdef __CUDA_ARCH__
#define QS_UNROLL_LOOP _Pragma("unroll")
#elif defined(__CUDACC__)
#define QS_UNROLL_LOOP
#else
#define QS_UNROLL_LOOP _Pragma("GCC unroll 8")
#endif

namespace quantscope::math {

QS_HOST_DEVICE std::uint32_t bits_of(float value) {
  std::uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

QS_HOST_DEVICE float float_from_bits(std::uint32_t bits) {
  float value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

template <class T>
QS_HOST_DEVICE T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
QS_HOST_DEVICE T larger(T a, T b) {
  return a < b ? b : a;
}

QS_HOST_DEVICE float clamp_magnitude(float value, float limit) {
  return smaller(larger(value, -limit), limit);
}

QS_HOST_DEVICE bool is_finite(float value) {
  return fabsf(value) <= FLT_MAX;
}

QS_HOST_DEVICE float finite_or_zero(float value) {
  return is_finite(value) ? value : 0.0F;
}

// Replaces an infinity with the largest finite float of the same sign.
QS_HOST_DEVICE float saturate(float value) {
  return clamp_magnitude(value, FLT_MAX);
}

// Returns 1 / value, or zero if that is not finite.
QS_HOST_DEVICE float reciprocal_or_zero(float value) {
  return finite_or_zero(1.0F / value);
}

}  // namespace quantscope::math
