// Packs codes that are narrower than a kernel's slots into one stream of bits, lowest bit first.
#pragma once

#include <vector>

#include "engine/core/count.h"
#include "engine/math/coding.h"

namespace quantscope {

inline bool is_packed_tightly(const math::Coding& coding) {
  return coding.gguf == nullptr && coding.bits != math::slot_bits(coding);
}

// Takes the slots of the codes at `positions`, and returns the bytes of the stream that hold them. Bits that
// belong to neighbouring codes are zero.
std::vector<std::uint8_t> tighten(const std::uint8_t* slots, const math::Coding& coding, Range positions);
// The reverse of tighten(). `stream` points to the byte that holds position 0.
void loosen(const std::uint8_t* stream, const math::Coding& coding, Range positions, std::uint8_t* slots);

}  // namespace quantscope
