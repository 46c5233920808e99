// Computes the scales, codes and errors of a piece, for each family of formats.
#include <algorithm>
#include <cstring>

#include "engine/math/codes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/backends/cpu/vector_coding.cpp"
#include <hwy/foreach_target.h>

#include "engine/backends/cpu/vector_grids-inl.h"
#include "engine/backends/cpu/vector_sums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantscope::cpu::HWY_NAMESPACE {
namespace {

using std::size_t;

// With the family and the storage known to the compiler, this loop vectorises.
template <math::Family kFamily, math::ScaleStorage kStorage>
[[gnu::flatten]] void find_scales_as(Piece& piece, math::CodingArgs coding, Count first_block) {
  coding.family = kFamily;
  coding.storage = kStorage;
  const size_t blocks = piece.blocks();
  for (size_t block = 0; block < blocks; ++block) {
    const math::BlockScale scale =
        math::block_scale(coding, {piece.above[block], piece.below[block]}, first_block + block);
    piece.encode_scale[block] = scale.encode;
    piece.decode_scale[block] = scale.decode;
    if constexpr (kFamily == math::Family::affine) piece.zero[block] = scale.zero;
    piece.stored_scale[block] = scale.stored;
  }
}

template <math::Family kFamily, math::ScaleStorage... kStorages>
void find_scales_in(Piece& piece, const math::CodingArgs& coding, Count first_block) {
  ((coding.family == kFamily && coding.storage == kStorages
        ? find_scales_as<kFamily, kStorages>(piece, coding, first_block)
        : void()),
   ...);
}

void find_scales(Piece& piece, const math::CodingArgs& coding, Count first_block) {
  using enum math::Family;
  using enum math::ScaleStorage;
  find_scales_in<integer, f32, f16>(piece, coding, first_block);
  find_scales_in<affine, f32, f16>(piece, coding, first_block);
  find_scales_in<codebook, f32, f16, double_quantized>(piece, coding, first_block);
  find_scales_in<minifloat, f32, power_floor, power_ceil, e4m3, none>(piece, coding, first_block);
}

bool measures_at_once(const math::CodingArgs& coding) {
  return coding.family == math::Family::integer ||
         (coding.family == math::Family::codebook && LineGrid::fits(coding));
}

template <class Visitor>
HWY_INLINE auto with_fused_grid(const math::CodingArgs& coding, const Visitor& visit) {
  if (coding.family == math::Family::codebook) return visit(LineGrid(coding));
  if (coding.rounding == math::Rounding::even) return visit(IntegerGrid<math::Rounding::even>(coding));
  return visit(IntegerGrid<math::Rounding::away>(coding));
}

template <class Visitor>
HWY_INLINE void with_grid(const math::CodingArgs& coding, const Visitor& visit) {
  if (measures_at_once(coding)) return with_fused_grid(coding, visit);
  if (coding.family == math::Family::affine) return visit(AffineGrid(coding));
  if (coding.family == math::Family::codebook) return visit(CodebookGrid(coding));
  coding.bits > 8 ? visit(MinifloatGrid<std::uint16_t>(coding)) : visit(MinifloatGrid<std::uint8_t>(coding));
}

// Calls visit(clip) with a function that clips values, or with one that does nothing if there is no clipping.
template <class Visitor>
HWY_INLINE auto with_clip(const math::CodingArgs& coding, const Visitor& visit) {
  if (coding.clip >= FLT_MAX) return visit([](Floats values) HWY_ATTR { return values; });
  return visit([limit = coding.clip](Floats values)
                   HWY_ATTR { return clamp_magnitude(values, splat(limit)); });
}

// Calls visit(position, values, block) for each vector. Lanes past the end of a block are zero.
template <class Visitor>
HWY_INLINE void for_each_vector(const Piece& piece, size_t begin, size_t end, const Visitor& visit) {
  const float* values = piece.source;
  const std::byte* upcoming = piece.upcoming + begin * piece.upcoming_value_size;
  const size_t upcoming_step = kLanes * piece.upcoming_value_size;
  const size_t length = piece.block;
  for (size_t block = begin / length, i = begin; i < end; ++block) {
    const size_t block_end = std::min((block + 1) * length, end);
    for (; i + kLanes <= block_end; i += kLanes, upcoming += upcoming_step) {
      __builtin_prefetch(upcoming);
      visit(i, hn::LoadU(kFloats, values + i), block);
    }
    if (i < block_end) visit(i, first_values(values + i, block_end - i), block);
    i = block_end;
  }
}

template <class Grid, class Clip>
HWY_NOINLINE math::ShortSums measure_on(const Grid& grid, const Clip& clip, const Piece& piece, size_t begin,
                                        size_t end) {
  LaneSums sums;
  for_each_vector(piece, begin, end, [&](size_t, Floats x, size_t block) HWY_ATTR {
    sums.add<true>(
        x, grid.nearest_level(clip(x), splat(piece.encode_scale[block])) * splat(piece.decode_scale[block]));
  });
  return sums.total();
}

math::ShortSums measure(const Piece& piece, const math::CodingArgs& coding, size_t begin, size_t end) {
  return with_fused_grid(coding, [&](const auto& grid) HWY_ATTR {
    return with_clip(coding,
                     [&](const auto& clip) HWY_ATTR { return measure_on(grid, clip, piece, begin, end); });
  });
}

math::ShortSums compare(const Piece& piece, size_t begin, size_t end) {
  LaneSums sums;
  for (; begin + kLanes <= end; begin += kLanes)
    sums.add<false>(load(&piece.values[begin]), load(&piece.restored[begin]));
  sums.add<false>(first_values(&piece.values[begin], end - begin),
                  first_values(&piece.restored[begin], end - begin));
  return sums.total();
}

template <math::NibbleOrder kOrder>
void pack_pairs(const std::uint8_t* HWY_RESTRICT codes, size_t pairs, std::uint8_t* HWY_RESTRICT packed) {
  for (size_t i = 0; i < pairs; ++i) packed[i] = math::pack_nibbles(codes[2 * i], codes[2 * i + 1], kOrder);
}

template <math::NibbleOrder kOrder>
void unpack_pairs(const std::uint8_t* HWY_RESTRICT packed, size_t pairs, std::uint8_t* HWY_RESTRICT codes) {
  constexpr size_t kHigh = kOrder == math::NibbleOrder::high_first ? 0 : 1;
  for (size_t i = 0; i < pairs; ++i) {
    codes[2 * i + kHigh] = packed[i] >> 4U;
    codes[2 * i + 1 - kHigh] = packed[i] & 0xFU;
  }
}

// Stores vectors straight into `out`, except those that would run past its end. Stores that are spread
// through the arithmetic hide their cache misses, whereas a copy at the end would have to wait for them.
class DirectOutput {
 public:
  DirectOutput(float* out, float* spill, size_t count)
      : out_(out), spill_(spill), count_(count), spilled_from_(count) {}
  DirectOutput(const DirectOutput&) = delete;
  DirectOutput& operator=(const DirectOutput&) = delete;
  ~DirectOutput() {
    if (out_ != spill_) std::copy(spill_ + spilled_from_, spill_ + count_, out_ + spilled_from_);
  }

  // Positions must rise.
  HWY_INLINE float* at(size_t position) {
    if (HWY_LIKELY(position + kLanes <= count_)) return out_ + position;
    spilled_from_ = std::min(spilled_from_, position);
    return spill_ + position;
  }

 private:
  float* out_;
  float* spill_;
  size_t count_;
  size_t spilled_from_;
};

// A store that bypasses the cache saves reading each line of the output first.
void copy_codes(const std::uint8_t* codes, size_t count, std::uint8_t* out, bool bypass_cache) {
  const hn::CappedTag<std::uint8_t, 16> bytes;
  size_t i = 0;
  if (bypass_cache && reinterpret_cast<std::uintptr_t>(out) % 16 == 0) {
    for (; i + 16 <= count; i += hn::Lanes(bytes)) hn::Stream(hn::LoadU(bytes, codes + i), bytes, out + i);
  }
  std::memcpy(out + i, codes + i, count - i);
}

// A vector may run past the end of its block, because the next block overwrites the excess. The same holds in
// restore_codes_on().
template <class Grid, class Clip>
HWY_NOINLINE void find_codes_on(const Grid grid, const Clip clip, Piece& piece) {
  const hn::Rebind<std::make_unsigned_t<typename Grid::Code>, FloatTag> narrow;
  auto* codes = reinterpret_cast<hn::TFromD<decltype(narrow)>*>(piece.codes.data());
  for_each_vector(piece, 0, piece.count, [&](size_t i, Floats x, size_t block) HWY_ATTR {
    const Ints code =
        grid.code(clip(finite_or_zero(x)), splat(piece.encode_scale[block]), splat(piece.zero[block]));
    hn::StoreU(hn::TruncateTo(narrow, hn::BitCast(hn::RebindToUnsigned<FloatTag>(), code)), narrow,
               codes + i);
  });
}

void find_codes(Piece& piece, const math::CodingArgs& coding) {
  with_grid(coding, [&](const auto& grid) HWY_ATTR {
    with_clip(coding, [&](const auto& clip) HWY_ATTR { find_codes_on(grid, clip, piece); });
  });
}

template <class Grid>
HWY_NOINLINE void restore_codes_on(const Grid grid, Piece& piece, float* values) {
  const hn::Rebind<typename Grid::Code, FloatTag> narrow;
  const auto* codes = reinterpret_cast<const typename Grid::Code*>(piece.codes.data());
  const size_t count = piece.count;
  const size_t length = piece.block;
  DirectOutput out(values, piece.restored.data(), count);
  for (size_t begin = 0, block = 0; begin < count; begin += length, ++block) {
    const Floats scale = splat(piece.decode_scale[block]);
    const Floats zero = splat(piece.zero[block]);
    for (size_t i = begin; i < std::min(begin + length, count); i += kLanes)
      store(saturate(grid.level_of(hn::PromoteTo(kInts, hn::LoadU(narrow, codes + i)), zero) * scale),
            out.at(i));
  }
}

void restore_codes(Piece& piece, const math::CodingArgs& coding, float* values) {
  with_grid(coding, [&](const auto& grid) HWY_ATTR { restore_codes_on(grid, piece, values); });
}

void round_trip(Piece& piece, const math::CodingArgs& coding) {
  find_codes(piece, coding);
  restore_codes(piece, coding, piece.restored.data());
}

void encode(Piece& piece, const math::CodingArgs& coding, std::uint8_t* packed) {
  using enum math::NibbleOrder;
  find_codes(piece, coding);
  std::uint8_t* codes = piece.code_bytes();
  // A known absmax means that the tensor has many chunks, so its codes would not stay in the cache anyway.
  if (math::slot_bits(coding) > 4)
    return copy_codes(codes, math::slot_bytes(coding, piece.count), packed, coding.known.above >= 0);
  codes[piece.count] = static_cast<std::uint8_t>(coding.codebook.zero_code);
  const auto pack = coding.nibbles == high_first ? pack_pairs<high_first> : pack_pairs<low_first>;
  pack(codes, (piece.count + 1) / 2, packed);
}

void decode(Piece& piece, const math::CodingArgs& coding, const std::uint8_t* packed, float* values) {
  using enum math::NibbleOrder;
  if (math::slot_bits(coding) > 4) {
    std::memcpy(piece.code_bytes(), packed, math::slot_bytes(coding, piece.count));
  } else {
    const auto unpack = coding.nibbles == high_first ? unpack_pairs<high_first> : unpack_pairs<low_first>;
    unpack(packed, (piece.count + 1) / 2, piece.code_bytes());
  }
  restore_codes(piece, coding, values);
}

}  // namespace

const CodingKernels& coding_kernels() {
  static constexpr CodingKernels kTable = {128 * kLanes, find_scales, measures_at_once, measure,
                                           round_trip,   compare,     encode,           decode};
  return kTable;
}

}  // namespace quantscope::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
