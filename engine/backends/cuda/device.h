// Wraps everything that device code needs from CUDA. The tests replace this header with one that runs on the
// processor.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <cstring>

#define QS_KERNEL __global__
#define QS_DEVICE __device__ __forceinline__
#define QS_UNROLL _Pragma("unroll")

namespace quantscope::cuda::device {

// We call a CUDA thread block a group, because a block here means the values that share a scale.
QS_DEVICE unsigned thread_in_group() {
  return threadIdx.x;
}

QS_DEVICE std::uint64_t group_index() {
  return blockIdx.x;
}

QS_DEVICE void barrier() {
  __syncthreads();
}

// Returns the group's one object of this type in shared memory. It is not initialised.
template <class T>
QS_DEVICE T& shared() {
  __shared__ T object;
  return object;
}

// Returns `value` from the lane whose number is this lane's XOR `lane_bits`. Every lane of the warp must call
// it.
template <class T>
QS_DEVICE T shuffle_xor(T value, unsigned lane_bits) {
  return __shfl_xor_sync(0xFFFFFFFFU, value, static_cast<int>(lane_bits));
}

QS_DEVICE void atomic_max(std::uint32_t* target, std::uint32_t value) {
  atomicMax(target, value);
}

QS_DEVICE void atomic_xor(std::uint32_t* target, std::uint32_t value) {
  atomicXor(target, value);
}

// The type with which kBytes are loaded or stored in one instruction.
template <unsigned kBytes>
struct Word;
template <>
struct Word<1> {
  using Type = std::uint8_t;
};
template <>
struct Word<2> {
  using Type = std::uint16_t;
};
template <>
struct Word<4> {
  using Type = std::uint32_t;
};
template <>
struct Word<8> {
  using Type = uint2;
};
template <>
struct Word<16> {
  using Type = uint4;
};

// Loads kBytes through the read-only cache. Here and below, `memory` must be aligned to kBytes.
template <unsigned kBytes>
QS_DEVICE void load_vector(const void* memory, void* registers) {
  const auto word = __ldg(static_cast<const typename Word<kBytes>::Type*>(memory));
  memcpy(registers, &word, kBytes);
}

// Loads from memory that the same kernel writes, for which the read-only cache must not be used.
template <unsigned kBytes>
QS_DEVICE void load_changing_vector(const void* memory, void* registers) {
  const auto word = __ldcg(static_cast<const typename Word<kBytes>::Type*>(memory));
  memcpy(registers, &word, kBytes);
}

template <unsigned kBytes>
QS_DEVICE void store_vector(const void* registers, void* memory) {
  typename Word<kBytes>::Type word;
  memcpy(&word, registers, kBytes);
  __stwb(static_cast<typename Word<kBytes>::Type*>(memory), word);
}

}  // namespace quantscope::cuda::device
