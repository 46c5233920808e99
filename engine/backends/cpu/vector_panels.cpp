// The vector implementation of PanelKernel.
#include "engine/backends/cpu/panel_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/backends/cpu/vector_panels.cpp"
#include <hwy/foreach_target.h>

#include "engine/backends/cpu/vector_grids-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantscope::cpu::HWY_NAMESPACE {
namespace {

class EvenLevels {
 public:
  explicit EvenLevels(const PanelLevels& levels)
      : lowest_(splat(levels.lowest)), highest_(splat(levels.highest)) {}

  [[nodiscard]] HWY_INLINE Floats nearest(Floats values, Floats multiplier) const {
    return hn::Round(hn::Min(hn::Max(values * multiplier, lowest_), highest_));
  }
  [[nodiscard]] HWY_INLINE Ints rank(Floats level) const { return hn::ConvertTo(kInts, level - lowest_); }

 private:
  Floats lowest_;
  Floats highest_;
};

template <bool kFeedsBack, class Levels>
void round_rows(const PanelColumns& columns, const Levels& levels, const PanelLines& lines,
                PanelFloats& costs, PanelFloats* errors, PerRow<std::uint8_t>* ranks) {
  // Each column waits for the one before it, so several vectors of rows are in flight.
  constexpr Count kAtOnce = 4;
  const auto [count, values, targets, weights, feedback] = columns;
  for (Count first = 0; first < kPanelRows; first += kAtOnce * kLanes) {
    std::array<Floats, kAtOnce> multipliers;
    std::array<Floats, kAtOnce> sums;
    QS_UNROLL_LOOP
    for (Count k = 0; k < kAtOnce; ++k) {
      multipliers[k] = finite_or_zero(splat(1) / load(&lines.step[first + k * kLanes]));
      sums[k] = hn::Zero(kFloats);
    }
    for (Count j = 0; j < count; ++j) {
      std::array<Floats, kAtOnce> wanted;
      QS_UNROLL_LOOP
      for (Count k = 0; k < kAtOnce; ++k) wanted[k] = load(&targets[j][first + k * kLanes]);
      for (Count i = 0; kFeedsBack && i < j; ++i) {
        const Floats share = splat(feedback[j * count + i]);
        QS_UNROLL_LOOP
        for (Count k = 0; k < kAtOnce; ++k)
          wanted[k] = hn::MulAdd(share, load(&errors[i][first + k * kLanes]), wanted[k]);
      }
      QS_UNROLL_LOOP
      for (Count k = 0; k < kAtOnce; ++k) {
        const Count row = first + k * kLanes;
        const Floats offset = load(&lines.offset[row]);
        const Floats level = levels.nearest(wanted[k] - offset, multipliers[k]);
        const Floats restored = hn::MulAdd(level, load(&lines.step[row]), offset);
        const Floats miss = wanted[k] - restored;
        sums[k] = hn::MulAdd(miss * splat(weights[j]), miss, sums[k]);
        if constexpr (kFeedsBack) store(load(&values[j][row]) - restored, &errors[j][row]);
        if (ranks != nullptr) store_low_bytes(levels.rank(level), &ranks[j][row]);
      }
    }
    for (Count k = 0; k < kAtOnce; ++k) store(sums[k], &costs[first + k * kLanes]);
  }
}

void round_panel(const PanelColumns& columns, const PanelLevels& levels, const PanelLines& lines,
                 PanelFloats& costs, PanelFloats* errors, PerRow<std::uint8_t>* ranks) {
  const auto run = [&](const auto& own) HWY_ATTR {
    columns.feedback != nullptr ? round_rows<true>(columns, own, lines, costs, errors, ranks)
                                : round_rows<false>(columns, own, lines, costs, errors, ranks);
  };
  levels.codebook != nullptr ? run(CodebookLevels<Lookup::search>(*levels.codebook))
                             : run(EvenLevels(levels));
}

PanelKernel panel_kernel() {
  return round_panel;
}

}  // namespace
}  // namespace quantscope::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quantscope::cpu {

HWY_EXPORT(panel_kernel);

PanelKernel widest_panel_kernel() {
  static const PanelKernel widest = HWY_DYNAMIC_DISPATCH(panel_kernel)();
  return widest;
}

}  // namespace quantscope::cpu
#endif
