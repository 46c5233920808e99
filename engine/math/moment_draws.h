// The random numbers with which moments are rounded stochastically.
#pragma once

#include <Random123/philox.h>

#include "engine/math/adam.h"

namespace quantscope::math {

// One call of Philox gives the draws of this many neighbouring values.
constexpr unsigned kDrawsAtOnce = 4;

// Returns a word for each value of the quad that holds the run's value `index`.
QS_HOST_DEVICE philox4x32_ctr_t draw_words(const MomentDraws& draws, std::uint64_t index) {
  const std::uint64_t quad = (draws.first + index) / kDrawsAtOnce;
  const philox4x32_ctr_t counter = {{static_cast<std::uint32_t>(quad),
                                     static_cast<std::uint32_t>(quad >> 32U), draws.stream, draws.update}};
  const philox4x32_key_t key = {
      {static_cast<std::uint32_t>(draws.seed), static_cast<std::uint32_t>(draws.seed >> 32U)}};
  return philox4x32_R(10, counter, key);
}

// Returns two numbers that are uniform between 0 and 1.
QS_HOST_DEVICE Moments draws_in(std::uint32_t word) {
  return {(static_cast<float>(static_cast<int>(word >> 16U)) + 0.5F) * 0x1p-16F,
          (static_cast<float>(static_cast<int>(word & 0xFFFFU)) + 0.5F) * 0x1p-16F};
}

QS_HOST_DEVICE Moments draws_at(const MomentDraws& draws, std::uint64_t index) {
  return draws_in(draw_words(draws, index).v[(draws.first + index) % kDrawsAtOnce]);
}

// Encodes the value at this index of a run in the way that the coding asks for.
QS_HOST_DEVICE MomentCodes encode_linear(const StateCoding& coding, const LinearGrids& grids, Moments moments,
                                         const MomentDraws& draws, std::uint64_t index) {
  return coding.is_stochastic ? encode_linear(grids, moments, draws_at(draws, index))
                              : encode_linear(grids, moments);
}

}  // namespace quantscope::math
