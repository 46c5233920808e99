// Sums structs that consist only of doubles. Each warp writes its total to a slot, and the slots are then
// added in a fixed order, so that every run gives the same bits.
#pragma once

#include "engine/backends/cuda/tiles.h"

namespace quantscope::cuda {

constexpr unsigned kSlotsPerFold = 8 * kWarp;

template <class Sums>
using Columns = Registers<double, sizeof(Sums) / sizeof(double)>;

// Adds up the lanes' sums, and writes the total to this warp's slot. Every lane of the warp must call it.
template <class Sums>
QS_DEVICE void leave_warp_total(const Sums& own, Sums* slots) {
  Columns<Sums> columns;
  memcpy(&columns, &own, sizeof own);
  QS_UNROLL
  for (double& column : columns.at) column = sum_of_lanes(column);
  if (lane() == 0) memcpy(static_cast<void*>(slots + thread_index() / kWarp), &columns, sizeof own);
}

// Each warp adds up kSlotsPerFold slots, and writes one element of `folded`.
template <class Sums>
QS_KERNEL void fold_sums_kernel(const Sums* slots, Count count, Sums* folded) {
  const Count begin = thread_index() / kWarp * kSlotsPerFold;
  if (begin >= count) return;
  Columns<Sums> total{};
  for (Count slot = begin + lane(); slot < math::smaller(begin + kSlotsPerFold, count); slot += kWarp) {
    Columns<Sums> columns;
    memcpy(&columns, slots + slot, sizeof columns);
    QS_UNROLL
    for (unsigned i = 0; i < std::extent_v<decltype(total.at)>; ++i) total.at[i] += columns.at[i];
  }
  leave_warp_total(total, reinterpret_cast<Columns<Sums>*>(folded));
}

}  // namespace quantscope::cuda
