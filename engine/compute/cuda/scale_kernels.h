// Each block's absmax and scale, and the two ways in which a kernel gets the scales of its pack.
#pragma once

#include "engine/compute/cuda/tiles.h"
#include "engine/math/block_scale.h"

namespace quantscope::cuda {

// Such a block lies in neighbouring lanes of one tile.
inline bool fits_lanes(Count block) {
  return block >= kPack && block <= kTile && (block & (block - 1)) == 0;
}

template <class T>
QS_KERNEL void lane_absmax_kernel(const T* values, Count count, BlockFinder blocks, unsigned lanes,
                                  float* absmax) {
  for_each_tile(own_stretch(count), [&](Count first) {
    const float largest = largest_of_lanes(load_pack(values, first, count).absmax, lanes);
    if (first < count && (lane() & (lanes - 1)) == 0) absmax[blocks.at(first)] = largest;
  });
}

// The next two raise zeroed bits. A maximum does not depend on the order, so atomics keep runs repeatable.
template <class T>
QS_KERNEL void long_absmax_kernel(const T* values, Count count, Count block, std::uint32_t* absmax_bits) {
  for_each_part(own_stretch(count), block, 0, [&](Count number, Positions part) {
    float largest = 0;
    for_each_tile(part, [&](Count first) {
      FinitePack pack = load_pack(values, first, count);
      keep_within(pack, first, part);
      QS_UNROLL
      for (const float value : pack.values.at) largest = fmaxf(largest, fabsf(value));
    });
    largest = largest_of_lanes(largest);
    if (lane() == 0) device::atomic_max(absmax_bits + number, math::bits_of(largest));
  });
}

template <class T>
QS_KERNEL void short_absmax_kernel(const T* values, Count count, BlockFinder blocks,
                                   std::uint32_t* absmax_bits) {
  for_each_tile(own_stretch(count), [&](Count first) {
    const FinitePack pack = load_pack(values, first, count);
    Count block = blocks.at(first);
    float largest = 0;
    QS_UNROLL
    for (unsigned i = 0; i < kPack; ++i) {
      largest = fmaxf(largest, fabsf(pack.values.at[i]));
      const bool ends_block = first + i + 1 == blocks.end_of(block);
      if (!ends_block && i + 1 < kPack) continue;
      // Past the end there are only zeros, so nothing is written there.
      if (largest > 0) device::atomic_max(absmax_bits + block, math::bits_of(largest));
      largest = 0;
      ++block;
    }
  });
}

struct alignas(8) ScalePair {
  float encode;
  float decode;
};
using PackScales = Registers<ScalePair, kPack>;

// `stored` may be null, here and below.
template <math::Family kFamily>
QS_KERNEL void scale_kernel(const float* absmax, Count blocks, math::Coding coding, ScalePair* pairs,
                            void* stored) {
  coding.family = kFamily;
  const Count block = thread_index();
  if (block >= blocks) return;
  const math::BlockScale scale =
      math::block_scale(coding, coding.known_absmax >= 0 ? coding.known_absmax : absmax[block], block);
  pairs[block] = {scale.encode, scale.decode};
  if (stored != nullptr) math::store_scale(coding.storage, stored, block, scale.stored);
}

QS_DEVICE PackScales all_alike(ScalePair pair) {
  PackScales scales;
  QS_UNROLL
  for (ScalePair& each : scales.at) each = pair;
  return scales;
}

// For blocks that fit lanes: found from the values that the warp already holds, so they are read once.
struct FusedScales {
  BlockFinder blocks;
  unsigned lanes;
  void* stored;

  [[nodiscard]] QS_DEVICE PackScales of(const FinitePack& pack, Count first, Count count,
                                        const math::Coding& coding) const {
    const float absmax = largest_of_lanes(pack.absmax, lanes);
    const Count block = blocks.at(math::smaller(first, count - 1));
    const math::BlockScale scale = math::block_scale(coding, absmax, block);
    if (stored != nullptr && first < count && (lane() & (lanes - 1)) == 0) {
      math::store_scale(coding.storage, stored, block, scale.stored);
    }
    return all_alike({scale.encode, scale.decode});
  }
};

// For any other block: from scale_kernel.
struct TabledScales {
  BlockFinder blocks;
  const ScalePair* pairs;

  [[nodiscard]] QS_DEVICE PackScales of(const FinitePack& /*pack*/, Count first, Count count,
                                        const math::Coding& /*coding*/) const {
    Count block = blocks.at(math::smaller(first, count - 1));
    PackScales scales = all_alike(pairs[block]);
    if (first + kPack <= blocks.end_of(block)) return scales;
    QS_UNROLL
    for (unsigned i = 1; i < kPack; ++i) {
      if (first + i < count && first + i == blocks.end_of(block)) ++block;
      scales.at[i] = pairs[block];
    }
    return scales;
  }
};

}  // namespace quantscope::cuda
