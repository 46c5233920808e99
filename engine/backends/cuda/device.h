// All that device code takes from CUDA. The tests swap this header for one that runs on the processor.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <cstring>

#define QS_KERNEL __global__
#define QS_DEVICE __device__ __forceinline__
#define QS_UNROLL _Pragma("unroll")

namespace quantscope::cuda::device {

// A group is what CUDA calls a block; here a block is the values that share a scale.
QS_DEVICE unsigned thread_in_group() {
  return threadIdx.x;
}

QS_DEVICE std::uint64_t group_index() {
  return blockIdx.x;
}

QS_DEVICE void barrier() {
  __syncthreads();
}

// The group's one object of this type, uninitialised.
template <class T>
QS_DEVICE T& shared() {
  __shared__ T object;
  return object;
}

// The value of the lane whose number differs in these bits. Every lane of the warp must call it.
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

// One instruction each. The address in the GPU's memory is a multiple of the size.
template <unsigned kBytes>
QS_DEVICE void load_vector(const void* memory, void* registers) {
  const auto word = __ldg(static_cast<const typename Word<kBytes>::Type*>(memory));
  memcpy(registers, &word, kBytes);
}

// For memory that the same kernel writes, which the read-only cache must not serve.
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
