#include "engine/quantize/tight_codes.h"

#include "engine/math/codes.h"

namespace quantscope {

std::vector<std::uint8_t> tighten(const std::uint8_t* slots, const math::Coding& coding, Range positions) {
  const math::Coding own = coding;  // a copy, which the compiler knows that no store below changes
  Count held = positions.begin * own.bits % 8;
  std::vector<std::uint8_t> bytes(math::divide_up(held + positions.size() * own.bits, 8));
  std::uint8_t* next = bytes.data();
  std::uint64_t pending = 0;
  for (Count i = 0; i < positions.size(); ++i) {
    pending |= (static_cast<std::uint64_t>(math::load_code(own, slots, i)) & ((1U << own.bits) - 1)) << held;
    held += own.bits;
    if (held < 32) continue;
    std::memcpy(next, &pending, 4);
    next += 4;
    pending >>= 32U;
    held -= 32;
  }
  std::memcpy(next, &pending, math::divide_up(held, 8));
  return bytes;
}

void loosen(const std::uint8_t* stream, const math::Coding& coding, Range positions, std::uint8_t* slots) {
  const math::Coding own = coding;
  const unsigned sign = own.family == math::Family::integer ? 1U << (own.bits - 1) : 0;
  stream += positions.begin * own.bits / 8;
  const Count skipped = positions.begin * own.bits % 8;
  std::uint32_t pending = *stream++ >> skipped;
  for (Count i = 0, held = 8 - skipped; i < positions.size(); ++i, held -= own.bits, pending >>= own.bits) {
    for (; held < own.bits; held += 8) pending |= std::uint32_t{*stream++} << held;
    math::store_code(own, slots, i, static_cast<int>(((pending & ((1U << own.bits) - 1)) ^ sign) - sign));
  }
}

}  // namespace quantscope
