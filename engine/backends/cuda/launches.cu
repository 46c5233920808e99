#include "engine/backends/cuda/launches.h"

#include <type_traits>

#include "engine/backends/cuda/launching.h"
#include "engine/backends/cuda/measure_kernels.h"
#include "engine/backends/cuda/packing_kernels.h"
#include "engine/backends/cuda/row_kernels.h"

namespace quantscope::cuda {
namespace {

QS_KERNEL void checksum_kernel(const float* values, Count count, std::uint32_t* xor_of_bits) {
  std::uint32_t bits = 0;
  for_each_tile(own_stretch(count), [&](Count first) {
    const Pack pack = load_items<kPack>(values, first, count);
    QS_UNROLL
    for (const float value : pack.at) bits ^= math::bits_of(value);
  });
  bits = reduce_lanes(bits, kWarp, [](std::uint32_t a, std::uint32_t b) { return a ^ b; });
  if (lane() == 0) device::atomic_xor(xor_of_bits, bits);
}

template <class Visitor>
void with_family(math::Family family, const Visitor& visit) {
  using math::Family;
  switch (family) {
    case Family::integer: return visit(std::integral_constant<Family, Family::integer>());
    case Family::affine: return visit(std::integral_constant<Family, Family::affine>());
    case Family::codebook: return visit(std::integral_constant<Family, Family::codebook>());
    case Family::minifloat: return visit(std::integral_constant<Family, Family::minifloat>());
    case Family::gguf: check(cudaErrorInvalidValue, "looking for a kernel for this format");
  }
}

void launch_absmax_of(Stream& stream, const Values& values, const math::CodingArgs& coding, math::Side side,
                      float* absmax) {
  if (coding.row == 0) return launch_absmax(stream, values, coding.block, side, absmax);
  auto* bits = reinterpret_cast<std::uint32_t*>(absmax);
  clear(stream, bits, math::blocks_in(coding, values.count) * sizeof *bits);
  visit_dtype(values.dtype, [&](auto type) {
    using T = decltype(type);
    launch(stream, threads_for(values.count), short_absmax_kernel<T>, static_cast<const T*>(values.data),
           values.count, BlockFinder(coding, values.count), side, bits);
  });
}

// Queues the kernels that find the scales, if any are needed, and then calls visit(typed values, family,
// scales). `stored` may be null.
template <class Visitor>
void with_scales(Stream& stream, const Values& values, const math::CodingArgs& coding, void* stored,
                 const Visitor& visit) {
  const BlockFinder finder(coding, values.count);
  with_family(coding.family, [&](auto family) {
    constexpr math::Family kFamily = decltype(family)::value;
    const auto visit_with = [&](auto scales) {
      visit_dtype(values.dtype,
                  [&](auto type) { visit(static_cast<const decltype(type)*>(values.data), family, scales); });
    };
    const bool is_known = coding.known.above >= 0;
    if constexpr (kFamily != math::Family::affine) {
      if (!is_known && coding.row == 0 && fits_lanes(coding.block))
        return visit_with(FusedScales{finder, static_cast<unsigned>(coding.block / kPack), stored});
    }
    const Count blocks = math::blocks_in(coding, values.count);
    const bool has_sides = kFamily == math::Family::affine;
    auto* above = scratch<float>(stream, Stream::Use::absmax, has_sides ? 2 * blocks : blocks);
    auto* table = scratch<math::BlockScale>(stream, Stream::Use::scales, blocks);
    float* below = has_sides ? above + blocks : nullptr;
    if (!is_known) launch_absmax_of(stream, values, coding, math::upper_side(coding), above);
    if (!is_known && has_sides) launch_absmax_of(stream, values, coding, math::Side::negative, below);
    launch(stream, blocks, scale_kernel<kFamily>, above, below, blocks, coding, table, stored);
    visit_with(TabledScales{finder, table});
  });
}

template <class Pointer>
using Pointee = std::remove_const_t<std::remove_pointer_t<Pointer>>;

}  // namespace

void launch_checksum(Stream& stream, const float* values, Count count, std::uint32_t* xor_of_bits) {
  clear(stream, xor_of_bits, sizeof *xor_of_bits);
  launch(stream, threads_for(count), checksum_kernel, values, count, xor_of_bits);
}

void launch_absmax(Stream& stream, const Values& values, Count block, math::Side side, float* absmax) {
  const Count count = values.count;
  const BlockFinder finder(block, count);
  visit_dtype(values.dtype, [&](auto type) {
    using T = decltype(type);
    const auto* typed = static_cast<const T*>(values.data);
    if (fits_lanes(block)) {
      launch(stream, threads_for(count), lane_absmax_kernel<T>, typed, count, finder,
             static_cast<unsigned>(block / kPack), side, absmax);
      return;
    }
    auto* bits = reinterpret_cast<std::uint32_t*>(absmax);
    clear(stream, bits, math::divide_up(count, block) * sizeof *bits);
    if (block > kTile) {
      launch(stream, threads_for(count), long_absmax_kernel<T>, typed, count, block, side, bits);
    } else {
      launch(stream, threads_for(count), short_absmax_kernel<T>, typed, count, finder, side, bits);
    }
  });
}

void launch_quantize(Stream& stream, const Values& values, const math::CodingArgs& coding,
                     std::uint8_t* codes, void* scales) {
  if (HeldBlocks::suit(coding, values.count)) {
    const HeldBlocks blocks(values.count, coding.block);
    return visit_dtype(values.dtype, [&](auto type) {
      using T = decltype(type);
      launch(stream, blocks.threads(), quantize_held_kernel<T>, static_cast<const T*>(values.data), blocks,
             coding, codes, scales);
    });
  }
  with_scales(stream, values, coding, scales, [&](auto typed, auto family, auto source) {
    launch(stream, threads_for(values.count),
           quantize_kernel<Pointee<decltype(typed)>, decltype(family)::value, decltype(source)>, typed,
           values.count, coding, source, codes);
  });
}

void launch_restore(Stream& stream, const std::uint8_t* codes, const void* scales,
                    const math::CodingArgs& coding, Count count, DType dtype, void* out) {
  visit_dtype(dtype, [&](auto type) {
    using T = decltype(type);
    with_family(coding.family, [&](auto family) {
      launch(stream, threads_for(count), restore_kernel<T, decltype(family)::value>, codes, scales, coding,
             BlockFinder(coding, count), count, static_cast<T*>(out));
    });
  });
}

void launch_measure(Stream& stream, const Values& values, const math::CodingArgs& coding, Count columns,
                    Count first_column, math::ErrorSums* rows) {
  if (columns == coding.block && first_column == 0 && HeldBlocks::suit(coding, values.count)) {
    const HeldBlocks blocks(values.count, coding.block);
    return visit_dtype(values.dtype, [&](auto type) {
      using T = decltype(type);
      launch(stream, blocks.threads(), measure_held_kernel<T>, static_cast<const T*>(values.data), blocks,
             coding, rows);
    });
  }
  const RowLayout layout{values.count, columns, first_column};
  const Count row_count = math::divide_up(first_column + values.count, columns);
  auto* slots = scratch<math::ErrorSums>(stream, Stream::Use::slots,
                                         math::divide_up(values.count, kStretch) + row_count - 1);
  with_scales(stream, values, coding, nullptr, [&](auto typed, auto family, auto source) {
    launch(stream, threads_for(values.count),
           measure_kernel<Pointee<decltype(typed)>, decltype(family)::value, decltype(source)>, typed, layout,
           coding, source, slots);
  });
  Count folds_per_row = math::divide_up(math::smaller(columns, values.count), kStretch) + 1;
  for (Count stride = 1; folds_per_row > 1; stride *= kFoldWidth) {
    folds_per_row = math::divide_up(folds_per_row, kFoldWidth);
    launch(stream, row_count * folds_per_row, fold_kernel<kFoldWidth>, slots, layout, row_count, stride,
           folds_per_row, rows);
  }
}

}  // namespace quantscope::cuda
