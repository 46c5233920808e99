// Integer formats with one scale for each row, or for another long block. The warps of a row keep its values
// in their registers while they agree on its absmax, so that each value is read once.
#pragma once

#include "engine/backends/cuda/measure_kernels.h"

namespace quantscope::cuda {

constexpr unsigned kGroupWarps = kGroupThreads / kWarp;
constexpr unsigned kHeldTiles = kStretch / kTile;

// Whole blocks, each of which is held by `warps` adjacent warps of one group.
struct HeldBlocks {
  Count count;
  unsigned length;
  unsigned warps = 1;

  HeldBlocks(Count values, Count block) : count(values / block), length(static_cast<unsigned>(block)) {
    while (warps * kStretch < length) warps *= 2;
  }
  static bool suit(const math::CodingArgs& coding, Count values) {
    return coding.family == math::Family::integer && coding.known.above < 0 && coding.row == 0 &&
           coding.block > kTile && coding.block <= Count{kGroupWarps} * kStretch &&
           coding.block % kPack == 0 && values % coding.block == 0;
  }
  [[nodiscard]] Count threads() const { return count * warps * kWarp; }
};

// A group may hold only one object in shared memory.
struct WarpResults {
  Registers<float, kGroupWarps> absmax;
  Registers<Registers<std::uint64_t, sizeof(math::ErrorSums) / 8>, kGroupWarps> sums;
};

// One thread's part of a block. Every thread of the group must make one.
template <class T>
struct HeldPart {
  Count block;
  Count first;  // of this thread's first pack
  Count end;    // of the warp's part, which is empty if the warp has no block
  Registers<FinitePack, kHeldTiles> packs;
  math::BlockScale scale;

  QS_DEVICE HeldPart(const T* values, HeldBlocks blocks, const math::CodingArgs& coding) {
    const unsigned warp = device::thread_in_group() / kWarp;
    block = thread_index() / kWarp / blocks.warps;
    const Count begin = block * blocks.length + Count{warp % blocks.warps} * kStretch;
    first = begin + Count{lane()} * kPack;
    end = block < blocks.count ? math::smaller(begin + kStretch, (block + 1) * blocks.length) : 0;
    float largest = 0;
    QS_UNROLL
    for (unsigned tile = 0; tile < kHeldTiles; ++tile) {
      packs.at[tile] = load_pack(values, position(tile), end);
      largest = fmaxf(largest, packs.at[tile].absmax);
    }
    largest = largest_of_lanes(largest);
    auto& shared = device::shared<WarpResults>();
    if (lane() == 0) shared.absmax.at[warp] = largest;
    device::barrier();
    for (unsigned other = 0; other < blocks.warps; ++other)
      largest = fmaxf(largest, shared.absmax.at[warp / blocks.warps * blocks.warps + other]);
    scale = math::block_scale(coding, {largest, 0}, block);
  }

  [[nodiscard]] QS_DEVICE Count position(unsigned tile) const { return first + Count{tile} * kTile; }
  [[nodiscard]] QS_DEVICE bool begins_block(HeldBlocks blocks) const {
    return block < blocks.count && first == block * blocks.length;
  }
};

template <class T>
QS_KERNEL void quantize_held_kernel(const T* values, HeldBlocks blocks, math::CodingArgs coding,
                                    std::uint8_t* codes, void* scales) {
  coding.family = math::Family::integer;
  const HeldPart<T> own(values, blocks, coding);
  if (own.begins_block(blocks)) math::store_scale(coding, scales, own.block, own.scale.stored, 0);
  QS_UNROLL
  for (unsigned tile = 0; tile < kHeldTiles; ++tile) {
    if (own.position(tile) >= own.end) break;
    Registers<std::uint8_t, kPack> bytes;
    QS_UNROLL
    for (unsigned i = 0; i < kPack; ++i)
      bytes.at[i] = static_cast<std::uint8_t>(
          math::encode(coding, coding.codebook, own.packs.at[tile].values.at[i], own.scale));
    store_items(bytes, codes, own.position(tile), own.end);
  }
}

// Each block must be a row.
template <class T>
QS_KERNEL void measure_held_kernel(const T* values, HeldBlocks blocks, math::CodingArgs coding,
                                   math::ErrorSums* rows) {
  coding.family = math::Family::integer;
  const HeldPart<T> own(values, blocks, coding);
  // The zeros that stand for missing and non-finite values are restored as zeros, and so add nothing.
  const auto add = [&](auto& sums, const FinitePack& pack) {
    QS_UNROLL
    for (const float value : pack.values.at) {
      const int code = math::encode(coding, coding.codebook, value, own.scale);
      math::add_error(sums, value, math::decode(coding, coding.codebook, code, own.scale));
    }
  };
  math::ShortSums quick;
  unsigned nonfinite = 0;
  QS_UNROLL
  for (unsigned tile = 0; tile < kHeldTiles; ++tile) {
    if (own.position(tile) < own.end) add(quick, own.packs.at[tile]);
    for (unsigned bits = own.packs.at[tile].nonfinite; bits != 0; bits &= bits - 1) ++nonfinite;
  }
  math::ErrorSums total;
  if (quick = total_of_lanes(quick); math::is_precise(quick)) {
    math::merge(total, quick);
  } else {
    for (Count first = own.first; first < own.end; first += kTile)
      add(total, load_pack(values, first, own.end));
    total = total_of_lanes(total);
  }
  total.nonfinite = sum_of_lanes(nonfinite);

  auto& shared = device::shared<WarpResults>();
  const unsigned warp = device::thread_in_group() / kWarp;
  if (lane() == 0) memcpy(&shared.sums.at[warp], &total, sizeof total);
  device::barrier();
  if (!own.begins_block(blocks)) return;
  for (unsigned other = 1; other < blocks.warps; ++other) {
    math::ErrorSums part;
    memcpy(static_cast<void*>(&part), &shared.sums.at[warp + other], sizeof part);
    math::merge(total, part);
  }
  rows[own.block] = total;
}

}  // namespace quantscope::cuda
