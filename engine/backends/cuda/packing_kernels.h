// The kernels that turn values into packed codes, and packed codes into values.
#pragma once

#include "engine/backends/cuda/scale_kernels.h"
#include "engine/math/codes.h"

namespace quantscope::cuda {

// Calls visit with the number of bits that a stored code occupies, as a compile-time constant.
template <math::Family kFamily, class Visitor>
QS_DEVICE void with_slot_bits(const math::Coding& coding, const Visitor& visit) {
  if constexpr (kFamily == math::Family::minifloat) {
    if (math::slot_bits(coding) == 4) return visit(std::integral_constant<unsigned, 4>());
    if (math::slot_bits(coding) == 16) return visit(std::integral_constant<unsigned, 16>());
  }
  visit(std::integral_constant<unsigned, kFamily == math::Family::codebook ? 4 : 8>());
}

template <class T, math::Family kFamily, class Scales>
QS_KERNEL void quantize_kernel(const T* values, Count count, math::CodingArgs coding, Scales scales,
                               std::uint8_t* codes) {
  coding.family = kFamily;
  const math::Codebook& codebook = share_codebook<kFamily>(coding);
  for_each_tile(own_stretch(count), [&](Count first) {
    const FinitePack pack = load_pack(values, first, count);
    const PackScales scale = scales.of(pack, first, count, coding);
    // After an odd number of values, the padding zero gets the code for zero, which correctly fills the last
    // byte.
    Registers<int, kPack> code;
    QS_UNROLL
    for (unsigned i = 0; i < kPack; ++i)
      code.at[i] = math::encode(coding, codebook, pack.values.at[i], scale.at[i]);
    with_slot_bits<kFamily>(coding, [&](auto width) {
      constexpr unsigned kBits = decltype(width)::value;
      Registers<std::uint8_t, kPack * kBits / 8> bytes;
      QS_UNROLL
      for (unsigned i = 0; i < sizeof bytes; ++i) {
        if constexpr (kBits == 4) {
          bytes.at[i] = math::pack_nibbles(code.at[std::size_t{2} * i], code.at[std::size_t{2} * i + 1],
                                           coding.nibbles);
        } else {
          bytes.at[i] = static_cast<std::uint8_t>(code.at[8 * i / kBits] >> (8 * i % kBits));
        }
      }
      store_items(bytes, codes, first * kBits / 8, math::divide_up(count * kBits, 8));
    });
  });
}

// Writing is most of the work, so here a thread holds one vector of output and a warp's stores are
// contiguous.
template <class T, math::Family kFamily>
QS_KERNEL void restore_kernel(const std::uint8_t* codes, const void* scales, math::CodingArgs coding,
                              BlockFinder blocks, Count count, T* out) {
  constexpr unsigned kHeld = kVectorBytes / sizeof(T);
  coding.family = kFamily;
  const math::Codebook& codebook = share_codebook<kFamily>(coding);
  const Positions stretch = own_stretch(count);
  for (Count first = stretch.begin + Count{lane()} * kHeld; first < stretch.end;
       first += Count{kWarp} * kHeld) {
    Registers<int, kHeld> code;
    with_slot_bits<kFamily>(coding, [&](auto width) {
      constexpr unsigned kBits = decltype(width)::value;
      const auto bytes =
          load_items<kHeld * kBits / 8>(codes, first * kBits / 8, math::divide_up(count * kBits, 8));
      QS_UNROLL
      for (unsigned i = 0; i < kHeld; ++i) code.at[i] = math::load_code<kBits>(coding, bytes.at, i);
    });
    Count block = blocks.at(first);
    math::BlockScale scale = math::load_scale(coding, scales, block);
    const Count left_in_block = blocks.end_of(block) - first;
    Registers<T, kHeld> restored;
    QS_UNROLL
    for (unsigned i = 0; i < kHeld; ++i) {
      if (left_in_block < kHeld && first + i < count && first + i == blocks.end_of(block)) {
        scale = math::load_scale(coding, scales, ++block);
      }
      restored.at[i] = math::from_float<T>(math::decode(coding, codebook, code.at[i], scale));
    }
    store_items(restored, out, first, count);
  }
}

}  // namespace quantscope::cuda
