// The kernels that find each block's absmax and scale, and the two ways in which other kernels get those
// scales.
#pragma once

#include "engine/backends/cuda/tiles.h"
#include "engine/math/block_scale.h"

namespace quantscope::cuda {

// Returns true if a block of this length is held by a power-of-two number of adjacent lanes within one tile.
inline bool fits_lanes(Count block) {
  return block >= kPack && block <= kTile && (block & (block - 1)) == 0;
}

QS_DEVICE float largest_on(math::Side side, const Pack& pack) {
  float largest = 0;
  QS_UNROLL
  for (const float value : pack.at) largest = fmaxf(largest, math::magnitude_on(side, value));
  return largest;
}

// Finds the absmax of blocks for which fits_lanes() is true. Each block spans `lanes` lanes.
template <class T>
QS_KERNEL void lane_absmax_kernel(const T* values, Count count, BlockFinder blocks, unsigned lanes,
                                  math::Side side, float* absmax) {
  for_each_tile(own_stretch(count), [&](Count first) {
    const float largest = largest_of_lanes(largest_on(side, load_pack(values, first, count).values), lanes);
    if (first < count && (lane() & (lanes - 1)) == 0) absmax[blocks.at(first)] = largest;
  });
}

// The next two kernels take atomic maxima of float bits, which must start at zero. A maximum does not depend
// on the order, so runs stay repeatable.
template <class T>
QS_KERNEL void long_absmax_kernel(const T* values, Count count, Count block, math::Side side,
                                  std::uint32_t* absmax_bits) {
  for_each_part(own_stretch(count), block, 0, [&](Count number, Positions part) {
    float largest = 0;
    for_each_tile(part, [&](Count first) {
      FinitePack pack = load_pack(values, first, count);
      keep_within(pack, first, part);
      largest = fmaxf(largest, largest_on(side, pack.values));
    });
    largest = largest_of_lanes(largest);
    if (lane() == 0) device::atomic_max(absmax_bits + number, math::bits_of(largest));
  });
}

template <class T>
QS_KERNEL void short_absmax_kernel(const T* values, Count count, BlockFinder blocks, math::Side side,
                                   std::uint32_t* absmax_bits) {
  for_each_tile(own_stretch(count), [&](Count first) {
    const FinitePack pack = load_pack(values, first, count);
    Count block = blocks.at(first);
    Count end = blocks.end_of(block);
    float largest = 0;
    QS_UNROLL
    for (unsigned i = 0; i < kPack; ++i) {
      largest = fmaxf(largest, math::magnitude_on(side, pack.values.at[i]));
      const bool ends_block = first + i + 1 == end;
      if (!ends_block && i + 1 < kPack) continue;
      // Past the end there are only zeros, so nothing is written there.
      if (largest > 0) device::atomic_max(absmax_bits + block, math::bits_of(largest));
      largest = 0;
      if (i + 1 < kPack) end = blocks.end_of(++block);
    }
  });
}

using PackScales = Registers<math::BlockScale, kPack>;

// Computes one block's scale in each thread. `stored` receives the scales in their stored form, and may be
// null here and below. `below` is read only for the affine family.
template <math::Family kFamily>
QS_KERNEL void scale_kernel(const float* above, const float* below, Count blocks, math::CodingArgs coding,
                            math::BlockScale* table, void* stored) {
  coding.family = kFamily;
  const Count block = thread_index();
  if (block >= blocks) return;
  math::Extent extent = coding.known;
  if (extent.above < 0) extent = {above[block], kFamily == math::Family::affine ? below[block] : 0};
  const math::BlockScale scale = math::block_scale(coding, extent, block);
  table[block] = scale;
  if (stored != nullptr) math::store_scale(coding, stored, block, scale.stored, scale.zero);
}

QS_DEVICE PackScales all_alike(const math::BlockScale& scale) {
  PackScales scales;
  QS_UNROLL
  for (math::BlockScale& each : scales.at) each = scale;
  return scales;
}

// Finds scales from the values that the warp already holds, so that they are read only once. It serves blocks
// that have no zero point and for which fits_lanes() is true.
struct FusedScales {
  BlockFinder blocks;
  unsigned lanes;
  void* stored;

  [[nodiscard]] QS_DEVICE PackScales of(const FinitePack& pack, Count first, Count count,
                                        const math::CodingArgs& coding) const {
    const float absmax = largest_of_lanes(pack.absmax, lanes);
    const Count block = blocks.at(math::smaller(first, count - 1));
    const math::BlockScale scale = math::block_scale(coding, {absmax, 0}, block);
    if (stored != nullptr && first < count && (lane() & (lanes - 1)) == 0) {
      math::store_scale(coding, stored, block, scale.stored, scale.zero);
    }
    return all_alike(scale);
  }
};

// Loads the scales that scale_kernel has computed. It serves all other blocks.
struct TabledScales {
  BlockFinder blocks;
  const math::BlockScale* table;

  [[nodiscard]] QS_DEVICE PackScales of(const FinitePack& /*pack*/, Count first, Count count,
                                        const math::CodingArgs& /*coding*/) const {
    Count block = blocks.at(math::smaller(first, count - 1));
    PackScales scales = all_alike(table[block]);
    Count end = blocks.end_of(block);
    if (first + kPack <= end) return scales;
    QS_UNROLL
    for (unsigned i = 1; i < kPack; ++i) {
      if (first + i < count && first + i == end) end = blocks.end_of(++block);
      scales.at[i] = table[block];
    }
    return scales;
  }
};

}  // namespace quantscope::cuda
