// Describes how kernels divide their values. A thread holds a pack of adjacent values, the packs of a warp's
// 32 lanes make a tile, and each warp works through one stretch of tiles.
#pragma once

#include <type_traits>

#include "engine/backends/cuda/device.h"
#include "engine/core/count.h"
#include "engine/math/coding.h"
#include "engine/math/floats.h"

namespace quantscope::cuda {

constexpr unsigned kWarp = 32;
constexpr unsigned kGroupThreads = 256;
constexpr unsigned kPack = 8;
constexpr unsigned kTile = kWarp * kPack;
constexpr unsigned kStretch = 8 * kTile;  // also bounds the length of a float32 sum
constexpr unsigned kVectorBytes = 16;

// Device code cannot use std::array.
template <class T, unsigned kCount>
struct Registers {
  T at[kCount];  // NOLINT(modernize-avoid-c-arrays)
};
using Pack = Registers<float, kPack>;
constexpr unsigned kQuad = kVectorBytes / sizeof(float);
using Quad = Registers<float, kQuad>;

// The values from `begin` up to, but not including, `end`.
struct Positions {
  Count begin;
  Count end;
};

QS_DEVICE Count thread_index() {
  return device::group_index() * kGroupThreads + device::thread_in_group();
}

QS_DEVICE unsigned lane() {
  return device::thread_in_group() % kWarp;
}

// Returns the stretch of this thread's warp. It is empty if the warp lies beyond the `count` values.
QS_DEVICE Positions own_stretch(Count count) {
  const Count begin = thread_index() / kWarp * kStretch;
  return {begin, math::smaller(begin + kStretch, count)};
}

QS_DEVICE bool is_idle_warp(Count count) {
  return own_stretch(count).begin >= count;
}

// Loads kCount items from `first` on, and gives zeros for those past `count`. Pass a pointer to const only if
// the kernel never writes the items, because that selects the read-only cache.
template <unsigned kCount, class Item, class T = std::remove_const_t<Item>>
QS_DEVICE Registers<T, kCount> load_items(Item* items, Count first, Count count) {
  constexpr unsigned kBytes = sizeof(T) * kCount < kVectorBytes ? sizeof(T) * kCount : kVectorBytes;
  Registers<T, kCount> loaded{};
  if (first + kCount <= count && reinterpret_cast<std::uintptr_t>(items) % kBytes == 0) {
    QS_UNROLL
    for (unsigned i = 0; i < kCount; i += kBytes / sizeof(T)) {
      if constexpr (std::is_const_v<Item>) {
        device::load_vector<kBytes>(items + first + i, &loaded.at[i]);
      } else {
        device::load_changing_vector<kBytes>(items + first + i, &loaded.at[i]);
      }
    }
  } else {
    QS_UNROLL
    for (unsigned i = 0; i < kCount; ++i) {
      if (first + i < count) loaded.at[i] = items[first + i];
    }
  }
  return loaded;
}

// Stores the items from `first` on, except those past `count`.
template <class T, unsigned kCount>
QS_DEVICE void store_items(const Registers<T, kCount>& held, T* items, Count first, Count count) {
  if (first + kCount <= count && reinterpret_cast<std::uintptr_t>(items) % sizeof held == 0) {
    device::store_vector<sizeof held>(&held, items + first);
    return;
  }
  QS_UNROLL
  for (unsigned i = 0; i < kCount; ++i) {
    if (first + i < count) items[first + i] = held.at[i];
  }
}

// A thread's values, in which any that is not finite has been replaced by zero.
struct FinitePack {
  Pack values;
  float absmax;
  // These masks have a bit for each value. They mark those that were not finite, and those that keep_within()
  // removed.
  unsigned nonfinite;
  unsigned outside;
};

template <class T>
QS_DEVICE FinitePack load_pack(const T* values, Count first, Count count) {
  const Registers<T, kPack> stored = load_items<kPack>(values, first, count);
  FinitePack pack{};
  std::uint32_t largest = 0;  // as integers, magnitudes keep their order, with NaN above infinity
  QS_UNROLL
  for (unsigned i = 0; i < kPack; ++i) {
    pack.values.at[i] = math::to_float(stored.at[i]);
    largest = math::larger(largest, math::bits_of(pack.values.at[i]) & 0x7FFFFFFFU);
  }
  pack.absmax = math::float_from_bits(largest);
  if (math::is_finite(pack.absmax)) return pack;
  pack.absmax = 0;
  QS_UNROLL
  for (unsigned i = 0; i < kPack; ++i) {
    pack.nonfinite |= math::is_finite(pack.values.at[i]) ? 0 : 1U << i;
    pack.values.at[i] = math::finite_or_zero(pack.values.at[i]);
    pack.absmax = math::larger(pack.absmax, fabsf(pack.values.at[i]));
  }
  return pack;
}

// Sets the values outside `wanted` to zero. It does not update the absmax.
QS_DEVICE void keep_within(FinitePack& pack, Count first, Positions wanted) {
  if (first >= wanted.begin && first + kPack <= wanted.end) return;
  QS_UNROLL
  for (unsigned i = 0; i < kPack; ++i) {
    if (first + i >= wanted.begin && first + i < wanted.end) continue;
    pack.values.at[i] = 0;
    pack.nonfinite &= ~(1U << i);
    pack.outside |= 1U << i;
  }
}

// Calls visit(first position of this thread's pack) for each tile that the positions touch. Every lane makes
// the same number of calls, so the visitor may shuffle.
template <class Visitor>
QS_DEVICE void for_each_tile(Positions positions, const Visitor& visit) {
  for (Count tile = positions.begin / kTile * kTile; tile < positions.end; tile += kTile)
    visit(tile + Count{lane()} * kPack);
}

// Calls visit(first position) for each of this thread's quads in its warp's stretch.
template <class Visitor>
QS_DEVICE void for_each_quad(Count count, const Visitor& visit) {
  const Positions stretch = own_stretch(count);
  for (Count first = stretch.begin + Count{lane()} * kQuad; first < stretch.end;
       first += Count{kWarp} * kQuad)
    visit(first);
}

// Calls visit(position) for every 32nd position, starting at an offset of this lane's number.
template <class Visitor>
QS_DEVICE void for_each_own(Positions positions, const Visitor& visit) {
  for (Count i = positions.begin + lane(); i < positions.end; i += kWarp) visit(i);
}

// Cuts the positions into rows or blocks of this length, and calls visit(number, part) for each part.
// Position 0 lies `phase` values into row or block 0.
template <class Visitor>
QS_DEVICE void for_each_part(Positions positions, Count length, Count phase, const Visitor& visit) {
  for (Count number = (positions.begin + phase) / length; positions.begin < positions.end; ++number) {
    const Count end = math::smaller((number + 1) * length - phase, positions.end);
    visit(number, Positions{positions.begin, end});
    positions.begin = end;
  }
}

// Combines the values of each run of `lanes` adjacent lanes, and gives all of them the result. `lanes` must
// be a power of two, and every lane of the warp must call this.
template <class T, class Combine>
QS_DEVICE T reduce_lanes(T value, unsigned lanes, const Combine& combine) {
  for (unsigned bit = 1; bit < lanes; bit *= 2) value = combine(value, device::shuffle_xor(value, bit));
  return value;
}

template <class T>
QS_DEVICE T largest_of_lanes(T value, unsigned lanes = kWarp) {
  return reduce_lanes(value, lanes, [](T a, T b) { return math::larger(a, b); });
}

template <class T>
QS_DEVICE T sum_of_lanes(T value) {
  return reduce_lanes(value, kWarp, [](T a, T b) { return a + b; });
}

// Finds the block of a position, by a shift where possible. On a GPU, a 64-bit division costs as much as
// coding a whole pack.
class BlockFinder {
 public:
  BlockFinder(Count length, Count count) : length_(length) {
    for (int shift = 0; shift < 64; ++shift) {
      if (length == Count{1} << shift || length >= count) shift_ = shift;
    }
  }
  BlockFinder(const math::CodingArgs& coding, Count count) : BlockFinder(coding.block, count) {
    row_ = coding.row;
    per_row_ = math::divide_up(row_, length_);
    first_column_ = coding.first_column;
    first_block_ = first_column_ / length_;
  }

  [[nodiscard]] QS_DEVICE Count at(Count position) const {
    if (row_ == 0) return shift_ >= 0 ? position >> shift_ : position / length_;
    const Count row = quotient(position + first_column_, row_);
    return row * per_row_ + quotient(position + first_column_ - row * row_, length_) - first_block_;
  }
  [[nodiscard]] QS_DEVICE Count end_of(Count block) const {
    if (row_ == 0) return (block + 1) * length_;
    const Count row = quotient(block + first_block_, per_row_);
    return row * row_ + math::smaller((block + first_block_ - row * per_row_ + 1) * length_, row_) -
           first_column_;
  }

 private:
  static QS_DEVICE Count quotient(Count a, Count b) {
    return (a | b) >> 32U == 0 ? static_cast<std::uint32_t>(a) / static_cast<std::uint32_t>(b) : a / b;
  }

  Count length_;
  int shift_ = -1;
  // These are for rows that end in a short block.
  Count row_ = 0;
  Count per_row_ = 0;
  Count first_column_ = 0;
  Count first_block_ = 0;
};

// Copies the codebook to shared memory, which serves a warp's 32 lookups at once, whereas kernel arguments
// serve one address at a time. Every thread of the group must call it.
template <math::Family kFamily>
QS_DEVICE const math::Codebook& share_codebook(const math::Coding& coding) {
  auto& codebook = device::shared<math::Codebook>();
  if constexpr (kFamily == math::Family::codebook) {
    if (device::thread_in_group() == 0) codebook = coding.codebook;
    device::barrier();
  }
  return codebook;
}

}  // namespace quantscope::cuda
