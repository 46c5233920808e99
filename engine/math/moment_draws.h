// The random numbers with which moments are rounded stochastically.
#pragma once

#include "engine/math/adam.h"

namespace quantscope::math {

// One call of Philox gives the draws of this many neighbouring values.
constexpr unsigned kDrawsAtOnce = 4;

struct DrawWords {
  std::uint32_t v[kDrawsAtOnce];  // NOLINT(modernize-avoid-c-arrays): device code cannot use std::array
};

// Returns a word for each value of a quad of the tensor. This is Philox 4x32-10 (Salmon et al. 2011), written
// out so that a GPU can run it and a loop over it vectorises.
QS_HOST_DEVICE DrawWords draw_words(const MomentDraws& draws, std::uint64_t quad) {
  const auto low = [](std::uint64_t value) { return static_cast<std::uint32_t>(value); };
  DrawWords words{{low(quad), low(quad >> 32U), draws.stream, draws.update}};
  for (std::uint32_t round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53U} * words.v[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57U} * words.v[2];
    words = {{low(second >> 32U) ^ words.v[1] ^ (low(draws.seed) + round * 0x9E3779B9U), low(second),
              low(first >> 32U) ^ words.v[3] ^ (low(draws.seed >> 32U) + round * 0xBB67AE85U), low(first)}};
  }
  return words;
}

// Returns two numbers that are uniform between 0 and 1.
QS_HOST_DEVICE Moments draws_in(std::uint32_t word) {
  return {(static_cast<float>(static_cast<int>(word >> 16U)) + 0.5F) * 0x1p-16F,
          (static_cast<float>(static_cast<int>(word & 0xFFFFU)) + 0.5F) * 0x1p-16F};
}

QS_HOST_DEVICE Moments draws_at(const MomentDraws& draws, std::uint64_t index) {
  return draws_in(
      draw_words(draws, (draws.first + index) / kDrawsAtOnce).v[(draws.first + index) % kDrawsAtOnce]);
}

// Encodes the value at this index of a run in the way that the coding asks for.
QS_HOST_DEVICE MomentCodes encode_linear(const StateCoding& coding, const LinearGrids& grids, Moments moments,
                                         const MomentDraws& draws, std::uint64_t index) {
  return coding.is_stochastic ? encode_linear(grids, moments, draws_at(draws, index))
                              : encode_linear(grids, moments);
}

}  // namespace quantscope::math
