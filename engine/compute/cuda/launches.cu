#include "engine/compute/cuda/launches.h"

#include <type_traits>

#include "engine/compute/cuda/launching.h"
#include "engine/compute/cuda/measure_kernels.h"
#include "engine/compute/cuda/packing_kernels.h"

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
  switch (family) {
    case math::Family::integer: visit(std::integral_constant<math::Family, math::Family::integer>()); break;
    case math::Family::codebook: visit(std::integral_constant<math::Family, math::Family::codebook>()); break;
  }
}

// Queues what must come first, then calls visit(typed values, family, scales). `stored` may be null.
template <class Visitor>
void with_scales(Stream& stream, const Values& values, const math::Coding& coding, void* stored,
                 const Visitor& visit) {
  const auto visit_with = [&](auto scales) {
    visit_dtype(values.dtype, [&](auto type) {
      const auto* typed = static_cast<const decltype(type)*>(values.data);
      with_family(coding.family, [&](auto family) { visit(typed, family, scales); });
    });
  };
  const BlockFinder finder(coding.block, values.count);
  if (coding.known_absmax < 0 && fits_lanes(coding.block)) {
    visit_with(FusedScales{finder, static_cast<unsigned>(coding.block / kPack), stored});
    return;
  }
  const Count blocks = math::divide_up(values.count, coding.block);
  auto* absmax = scratch<float>(stream, Stream::Use::absmax, blocks);
  auto* pairs = scratch<ScalePair>(stream, Stream::Use::scales, blocks);
  if (coding.known_absmax < 0) launch_absmax(stream, values, coding.block, absmax);
  with_family(coding.family, [&](auto family) {
    launch(stream, blocks, scale_kernel<decltype(family)::value>, absmax, blocks, coding, pairs, stored);
  });
  visit_with(TabledScales{finder, pairs});
}

template <class Pointer>
using Pointee = std::remove_const_t<std::remove_pointer_t<Pointer>>;

}  // namespace

void launch_checksum(Stream& stream, const float* values, Count count, std::uint32_t* xor_of_bits) {
  clear(stream, xor_of_bits, sizeof *xor_of_bits);
  launch(stream, threads_for(count), checksum_kernel, values, count, xor_of_bits);
}

void launch_absmax(Stream& stream, const Values& values, Count block, float* absmax) {
  const Count count = values.count;
  const BlockFinder finder(block, count);
  visit_dtype(values.dtype, [&](auto type) {
    using T = decltype(type);
    const auto* typed = static_cast<const T*>(values.data);
    if (fits_lanes(block)) {
      launch(stream, threads_for(count), lane_absmax_kernel<T>, typed, count, finder,
             static_cast<unsigned>(block / kPack), absmax);
      return;
    }
    auto* bits = reinterpret_cast<std::uint32_t*>(absmax);
    clear(stream, bits, math::divide_up(count, block) * sizeof *bits);
    if (block > kTile) {
      launch(stream, threads_for(count), long_absmax_kernel<T>, typed, count, block, bits);
    } else {
      launch(stream, threads_for(count), short_absmax_kernel<T>, typed, count, finder, bits);
    }
  });
}

void launch_quantize(Stream& stream, const Values& values, const math::Coding& coding, std::uint8_t* codes,
                     void* scales) {
  with_scales(stream, values, coding, scales, [&](auto typed, auto family, auto source) {
    launch(stream, threads_for(values.count),
           quantize_kernel<Pointee<decltype(typed)>, decltype(family)::value, decltype(source)>, typed,
           values.count, coding, source, codes);
  });
}

void launch_restore(Stream& stream, const std::uint8_t* codes, const void* scales, const math::Coding& coding,
                    Count count, DType dtype, void* out) {
  visit_dtype(dtype, [&](auto type) {
    using T = decltype(type);
    with_family(coding.family, [&](auto family) {
      launch(stream, threads_for(count), restore_kernel<T, decltype(family)::value>, codes, scales, coding,
             BlockFinder(coding.block, count), count, static_cast<T*>(out));
    });
  });
}

void launch_measure(Stream& stream, const Values& values, const math::Coding& coding, Count columns,
                    Count first_column, math::ErrorSums* rows) {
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
