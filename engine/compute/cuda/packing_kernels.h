// Values to packed codes, and back.
#pragma once

#include "engine/compute/cuda/scale_kernels.h"
#include "engine/math/codes.h"

namespace quantscope::cuda {

template <math::Family kFamily>
constexpr unsigned kCodesPerByte = kFamily == math::Family::integer ? 1 : 2;

template <class T, math::Family kFamily, class Scales>
QS_KERNEL void quantize_kernel(const T* values, Count count, math::Coding coding, Scales scales,
                               std::uint8_t* codes) {
  coding.family = kFamily;
  const math::Codebook& codebook = share_codebook<kFamily>(coding);
  for_each_tile(own_stretch(count), [&](Count first) {
    const FinitePack pack = load_pack(values, first, count);
    const PackScales scale = scales.of(pack, first, count, coding);
    // The zero past an odd end gets the code for zero, which is what fills that byte.
    const auto code = [&](unsigned i) {
      return math::encode(coding, codebook, pack.values.at[i], scale.at[i].encode);
    };
    Registers<std::uint8_t, kPack / kCodesPerByte<kFamily>> bytes;
    QS_UNROLL
    for (unsigned i = 0; i < sizeof bytes; ++i) {
      if constexpr (kFamily == math::Family::integer) {
        bytes.at[i] = static_cast<std::uint8_t>(code(i));
      } else {
        bytes.at[i] = math::pack_nibbles(code(2 * i), code(2 * i + 1), coding.nibbles);
      }
    }
    store_items(bytes, codes, first / kCodesPerByte<kFamily>, math::code_bytes(kFamily, count));
  });
}

// Writing is most of the work, so here a thread holds one vector of output and a warp's stores are
// contiguous.
template <class T, math::Family kFamily>
QS_KERNEL void restore_kernel(const std::uint8_t* codes, const void* scales, math::Coding coding,
                              BlockFinder blocks, Count count, T* out) {
  constexpr unsigned kHeld = kVectorBytes / sizeof(T);
  coding.family = kFamily;
  const math::Codebook& codebook = share_codebook<kFamily>(coding);
  const Positions stretch = own_stretch(count);
  for (Count first = stretch.begin + Count{lane()} * kHeld; first < stretch.end;
       first += Count{kWarp} * kHeld) {
    const auto bytes = load_items<kHeld / kCodesPerByte<kFamily>>(codes, first / kCodesPerByte<kFamily>,
                                                                  math::code_bytes(kFamily, count));
    Count block = blocks.at(first);
    float scale = math::load_scale(coding, scales, block);
    const Count left_in_block = blocks.end_of(block) - first;
    Registers<T, kHeld> restored;
    QS_UNROLL
    for (unsigned i = 0; i < kHeld; ++i) {
      if (left_in_block < kHeld && first + i < count && first + i == blocks.end_of(block)) {
        scale = math::load_scale(coding, scales, ++block);
      }
      restored.at[i] =
          math::from_float<T>(math::decode(coding, codebook, math::load_code(coding, bytes.at, i), scale));
    }
    store_items(restored, out, first, count);
  }
}

}  // namespace quantscope::cuda
