// Quantizes, restores and measures in one kernel. Each warp writes the sums of each row's part of its stretch
// to a slot, and the slots are then merged in a fixed order. There are no floating-point atomics, so every
// run gives the same bits.
#pragma once

#include "engine/backends/cuda/scale_kernels.h"
#include "engine/math/codes.h"
#include "engine/math/error_sums.h"

namespace quantscope::cuda {

constexpr unsigned kFoldWidth = 32;

// Describes `count` values in rows of `columns`. The first value lies in column `first_column` of row 0.
struct RowLayout {
  Count count;
  Count columns;
  Count first_column;

  // From one part to the next, the stretch or the row advances, so the sum of their numbers is a unique slot.
  [[nodiscard]] QS_DEVICE static Count slot(Count position, Count row) { return position / kStretch + row; }

  [[nodiscard]] QS_DEVICE Positions slots_of(Count row) const {
    const Count begin = row == 0 ? 0 : row * columns - first_column;
    const Count end = math::smaller((row + 1) * columns - first_column, count);
    return {slot(begin, row), slot(end - 1, row) + 1};
  }
};

QS_DEVICE math::ShortSums total_of_lanes(const math::ShortSums& own) {
  // Both counts are at most kStretch, so one reduction serves them.
  const std::uint32_t counts = sum_of_lanes(own.nonzero | own.survivors << 16U);
  return {sum_of_lanes(own.signal),
          sum_of_lanes(own.noise),
          sum_of_lanes(own.signal_error),
          sum_of_lanes(own.abs_error),
          largest_of_lanes(own.max_abs_error),
          counts & 0xFFFFU,
          counts >> 16U};
}

QS_DEVICE math::ErrorSums total_of_lanes(const math::ErrorSums& own) {
  return {sum_of_lanes(own.signal),   sum_of_lanes(own.noise),     sum_of_lanes(own.cross),
          sum_of_lanes(own.restored), sum_of_lanes(own.abs_error), largest_of_lanes(own.max_abs_error),
          sum_of_lanes(own.nonzero),  sum_of_lanes(own.zeroed),    0};
}

template <class T, math::Family kFamily, class Scales>
QS_KERNEL void measure_kernel(const T* values, RowLayout layout, math::CodingArgs coding, Scales scales,
                              math::ErrorSums* slots) {
  coding.family = kFamily;
  const math::Codebook& codebook = share_codebook<kFamily>(coding);
  for_each_part(
      own_stretch(layout.count), layout.columns, layout.first_column, [&](Count row, Positions part) {
        unsigned nonfinite = 0;
        const auto sum_in = [&](auto sums) {
          nonfinite = 0;
          for_each_tile(part, [&](Count first) {
            FinitePack pack = load_pack(values, first, layout.count);
            const PackScales scale = scales.of(pack, first, layout.count, coding);
            keep_within(pack, first, part);
            // Skipped values are zeros, which add nothing if they restore as zero. A codebook may lack that
            // level.
            const unsigned left_out = kFamily == math::Family::codebook ? pack.nonfinite | pack.outside : 0;
            for (unsigned bits = pack.nonfinite; bits != 0; bits &= bits - 1) ++nonfinite;
            QS_UNROLL
            for (unsigned i = 0; i < kPack; ++i) {
              const int code = math::encode(coding, codebook, pack.values.at[i], scale.at[i]);
              math::add_error(
                  sums, pack.values.at[i],
                  (left_out >> i & 1U) != 0 ? 0 : math::decode(coding, codebook, code, scale.at[i]));
            }
          });
          return total_of_lanes(sums);
        };
        math::ErrorSums total;
        if (const math::ShortSums quick = sum_in(math::ShortSums{}); math::is_precise(quick)) {
          math::merge(total, quick);
        } else {
          total = sum_in(math::ErrorSums{});
        }
        total.nonfinite = sum_of_lanes(nonfinite);
        if (lane() == 0) slots[RowLayout::slot(part.begin, row)] = total;
      });
}

// Runs one level of a reduction tree over each row's slots. A thread merges kWidth slots, `stride` apart,
// into the first of them. The last level has one fold for each row, and writes to `rows`.
template <unsigned kWidth>
QS_KERNEL void fold_kernel(math::ErrorSums* slots, RowLayout layout, Count row_count, Count stride,
                           Count folds_per_row, math::ErrorSums* rows) {
  const Count row = thread_index() / folds_per_row;
  if (row >= row_count) return;
  const Positions own = layout.slots_of(row);
  const Count first = own.begin + thread_index() % folds_per_row * stride * kWidth;
  if (first >= own.end) return;
  math::ErrorSums total;
  for (Count slot = first; slot < math::smaller(own.end, first + stride * kWidth); slot += stride)
    math::merge(total, slots[slot]);
  (folds_per_row == 1 ? rows[row] : slots[first]) = total;
}

}  // namespace quantscope::cuda
