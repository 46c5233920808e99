// Decodes four-bit codes whose levels are uneven. The baseline x86-64 has no table lookup in a register, so
// this looks up both nibbles of a byte in one load.
#pragma once

#include <cstring>

#include "engine/formats/gguf/bit_fields.h"

namespace quantscope::gguf {

class LevelPairs {
 public:
  explicit constexpr LevelPairs(const std::array<float, 16>& levels) {
    for (std::size_t byte = 0; byte < pairs_.size(); ++byte)
      pairs_[byte] = {levels[byte % 16], levels[byte / 16]};
  }

  // Writes step times the levels of all the low nibbles, and then of all the high ones.
  template <std::size_t kCount>
  void decode(const Bytes<kCount>& bytes, float step, float* out) const {
    using Floats = float __attribute__((vector_size(16)));
    using Pairs = std::uint64_t __attribute__((vector_size(16)));
    const auto two_pairs = [&](std::size_t first) {
      return __builtin_bit_cast(Floats, (Pairs{bits_at(bytes[first]), bits_at(bytes[first + 1])})) * step;
    };
#pragma GCC unroll 4
    for (std::size_t i = 0; i < kCount; i += 4) {
      const Floats front = two_pairs(i);
      const Floats back = two_pairs(i + 2);
      const Floats lows = __builtin_shufflevector(front, back, 0, 2, 4, 6);
      const Floats highs = __builtin_shufflevector(front, back, 1, 3, 5, 7);
      std::memcpy(out + i, &lows, sizeof lows);
      std::memcpy(out + kCount + i, &highs, sizeof highs);
    }
  }

 private:
  [[nodiscard]] std::uint64_t bits_at(std::uint8_t byte) const {
    return __builtin_bit_cast(std::uint64_t, pairs_[byte]);
  }

  std::array<std::array<float, 2>, 256> pairs_{};
};

}  // namespace quantscope::gguf
