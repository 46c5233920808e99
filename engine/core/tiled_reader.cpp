#include "engine/core/tiled_reader.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <span>

namespace quantscope {
namespace {

constexpr Count kTileBytes = Count{256} << 10U;    // stays in the second-level cache
constexpr Count kCheapGapBytes = Count{2} << 10U;  // copying this much costs about as much as one more read

// One axis of a box of values: how far a step moves in the storage and in the output.
struct Step {
  Count extent;
  Count from;
  Count to;
};

Count storage_span(std::span<const Step> box) {
  Count span = 1;
  for (const Step& step : box) span += (step.extent - 1) * step.from;
  return span;
}

// Transposes a square of 4 by 4 values in registers.
template <class T>
void transpose_quad(const T* from, Count from_step, T* to, Count to_step) {
  using Quad [[gnu::vector_size(4 * sizeof(T))]] = T;
  const auto row = [&](Count i, Quad& quad) { std::memcpy(&quad, from + i * from_step, sizeof quad); };
  const auto put = [&](Count i, const Quad& quad) { std::memcpy(to + i * to_step, &quad, sizeof quad); };
  Quad a, b, c, d;
  row(0, a), row(1, b), row(2, c), row(3, d);
  const Quad ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5);
  const Quad ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
  const Quad cd_low = __builtin_shufflevector(c, d, 0, 4, 1, 5);
  const Quad cd_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
  put(0, __builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5));
  put(1, __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7));
  put(2, __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5));
  put(3, __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7));
}

template <class T>
void copy_plane(const Step& outer, const Step& inner, const T* from, T* to) {
  const bool transposes = inner.from == 1 && outer.to == 1;
  const Count outer_quads = transposes ? outer.extent / 4 * 4 : 0;
  const Count inner_quads = inner.extent / 4 * 4;
  // Rows that lie a power of two apart share their cache sets, so each cache line is used up at once.
  constexpr Count kSide = 16;
  for (Count left = 0; left < inner_quads && transposes; left += kSide) {
    for (Count top = 0; top < outer_quads; top += kSide) {
      for (Count j = left; j < std::min(left + kSide, inner_quads); j += 4) {
        for (Count i = top; i < std::min(top + kSide, outer_quads); i += 4)
          transpose_quad(from + i * outer.from + j, outer.from, to + j * inner.to + i, inner.to);
      }
    }
  }
  for (Count i = 0; i < outer.extent; ++i) {
    for (Count j = i < outer_quads ? inner_quads : 0; j < inner.extent; ++j) {
      to[i * outer.to + j * inner.to] = from[i * outer.from + j * inner.from];
    }
  }
}

template <class T>
void copy_box(std::span<const Step> box, const T* from, T* to) {
  if (box.size() <= 2) {
    constexpr Step kSingle{1, 0, 0};
    copy_plane(box.size() == 2 ? box.front() : kSingle, box.empty() ? kSingle : box.back(), from, to);
    return;
  }
  for (Count i = 0; i < box[0].extent; ++i) {
    copy_box(box.subspan(1), from + i * box[0].from, to + i * box[0].to);
  }
}

template <class T>
class TiledReader {
 public:
  TiledReader(const std::vector<StridedAxis>& axes, const StorageReader& read_storage)
      : read_storage_(read_storage), steps_(axes.size()), tile_(kTile) {
    Count size = 1;
    for (std::size_t i = axes.size(); i-- > 0; size *= axes[i].extent) {
      steps_[i] = {axes[i].extent, axes[i].stride, size};
    }
  }

  // Splits a range into a partial first step of this axis, a box of whole steps, and a partial last step.
  void read(std::size_t axis, Range wanted, Count from, T* to) {
    const Step& step = steps_[axis];
    while (!wanted.empty()) {
      const Count index = wanted.begin / step.to;
      const Count within = wanted.begin % step.to;
      Count taken = wanted.size() / step.to * step.to;
      if (within == 0 && taken > 0) {
        std::vector<Step> box(steps_.begin() + static_cast<std::ptrdiff_t>(axis), steps_.end());
        box[0].extent = taken / step.to;
        std::erase_if(box, [](const Step& s) { return s.extent == 1; });
        std::sort(box.begin(), box.end(), [](const Step& a, const Step& b) { return a.from > b.from; });
        read_box(box, from + index * step.from, to);
      } else {
        taken = std::min(step.to - within, wanted.size());
        read(axis + 1, {within, within + taken}, from + index * step.from, to);
      }
      wanted.begin += taken;
      to += taken;
    }
  }

 private:
  static constexpr Count kTile = kTileBytes / sizeof(T);

  void fetch(Count from, Count count, T* to) {
    read_storage_({from, from + count}, reinterpret_cast<std::byte*>(to));
  }

  // The axes of `box` must be in descending order of their stride in the storage.
  void read_box(std::span<const Step> box, Count from, T* to) {
    if (box.empty()) {
      fetch(from, 1, to);
      return;
    }
    const Step& outer = box.front();
    const Count slice = storage_span(box.subspan(1));
    if (slice > kTile) {
      for (Count i = 0; i < outer.extent; ++i)
        read_box(box.subspan(1), from + i * outer.from, to + i * outer.to);
      return;
    }
    const bool read_through_gaps = outer.from <= slice + kCheapGapBytes / sizeof(T);
    std::vector<Step> tile_box(box.begin(), box.end());
    Step& slices = tile_box.front();
    // The spare cache line keeps the slices out of each other's cache sets.
    if (!read_through_gaps) slices.from = slice + 64 / sizeof(T);
    Count per_tile = (kTile - slice) / std::max<Count>(slices.from, 1) + 1;
    if (per_tile > 16) per_tile -= per_tile % 16;  // whole cache lines of output

    for (Count first = 0; first < outer.extent; first += per_tile) {
      slices.extent = std::min(per_tile, outer.extent - first);
      const Count start = from + first * outer.from;
      if (read_through_gaps) {
        fetch(start, storage_span(tile_box), tile_.data());
      } else {
        for (Count i = 0; i < slices.extent; ++i)
          fetch(start + i * outer.from, slice, tile_.data() + i * slices.from);
      }
      copy_box<T>(tile_box, tile_.data(), to + first * outer.to);
    }
  }

  const StorageReader& read_storage_;
  std::vector<Step> steps_;
  std::vector<T> tile_;
};

template <class T>
void read_as(const std::vector<StridedAxis>& axes, Range wanted, const StorageReader& storage,
             std::byte* out) {
  TiledReader<T>(axes, storage).read(0, wanted, 0, reinterpret_cast<T*>(out));
}

}  // namespace

void read_strided(const std::vector<StridedAxis>& axes, std::size_t value_size, Range wanted,
                  const StorageReader& read_storage, std::byte* out) {
  switch (value_size) {
    case 1: read_as<std::uint8_t>(axes, wanted, read_storage, out); break;
    case 2: read_as<std::uint16_t>(axes, wanted, read_storage, out); break;
    case 4: read_as<std::uint32_t>(axes, wanted, read_storage, out); break;
    default: read_as<std::uint64_t>(axes, wanted, read_storage, out);
  }
}

}  // namespace quantscope
