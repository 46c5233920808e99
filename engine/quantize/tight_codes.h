// Codes of widths that kernels do not write, as one stream of bits from the lowest up.
#pragma once

#include <vector>

#include "engine/core/count.h"
#include "engine/math/coding.h"

namespace quantscope {

inline bool is_packed_tightly(const math::Coding& coding) {
  return coding.gguf == nullptr && coding.bits != math::slot_bits(coding);
}

// The stream's bytes that hold the codes at these positions, with zeros for those of their neighbours.
std::vector<std::uint8_t> tighten(const std::uint8_t* slots, const math::Coding& coding, Range positions);
void loosen(const std::uint8_t* stream, const math::Coding& coding, Range positions, std::uint8_t* slots);

}  // namespace quantscope
