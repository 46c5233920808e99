// engine/backends/cuda/device.h for the processor. tests/stand_in/gpu/threads.cpp runs the threads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#define QS_KERNEL
#define QS_DEVICE inline
#define QS_UNROLL

namespace quantscope::cuda::device {

unsigned thread_in_group();
std::uint64_t group_index();
void barrier();
void* shared_memory(std::size_t bytes);
std::uint64_t exchange_bits(std::uint64_t bits, unsigned lane_bits);
void require_alignment(const void* memory, unsigned bytes);

template <class T>
T& shared() {
  return *static_cast<T*>(shared_memory(sizeof(T)));
}

template <class T>
T shuffle_xor(T value, unsigned lane_bits) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  bits = exchange_bits(bits, lane_bits);
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

inline void atomic_max(std::uint32_t* target, std::uint32_t value) {
  *target = std::max(*target, value);
}

inline void atomic_xor(std::uint32_t* target, std::uint32_t value) {
  *target ^= value;
}

template <unsigned kBytes>
void load_vector(const void* memory, void* registers) {
  require_alignment(memory, kBytes);
  std::memcpy(registers, memory, kBytes);
}

template <unsigned kBytes>
void load_changing_vector(const void* memory, void* registers) {
  load_vector<kBytes>(memory, registers);
}

template <unsigned kBytes>
void store_vector(const void* registers, void* memory) {
  require_alignment(memory, kBytes);
  std::memcpy(memory, registers, kBytes);
}

}  // namespace quantscope::cuda::device
