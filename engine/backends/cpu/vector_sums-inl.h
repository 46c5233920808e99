// The vector form of math::ShortSums. It is included once for each vector target.
#if defined(QUANTSCOPE_VECTOR_SUMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTSCOPE_VECTOR_SUMS_INL_H
#undef QUANTSCOPE_VECTOR_SUMS_INL_H
#else
#define QUANTSCOPE_VECTOR_SUMS_INL_H
#endif

#include "engine/backends/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantscope::cpu::HWY_NAMESPACE {

class LaneSums {
 public:
  // Without kCountsNonzero, no x may be zero, and the caller must set the total's `nonzero`.
  template <bool kZeroStaysZero, bool kCountsNonzero = true>
  HWY_INLINE void add(Floats x, Floats restored) {
    const Floats error = restored - x;
    const Choice is_nonzero = x != splat(0);
    signal_ = hn::MulAdd(x, x, signal_);
    noise_ = hn::MulAdd(error, error, noise_);
    signal_error_ = hn::MulAdd(x, error, signal_error_);
    abs_error_ = abs_error_ + hn::Abs(error);
    max_abs_error_ = hn::Max(max_abs_error_, hn::Abs(error));
    if constexpr (kCountsNonzero) nonzero_ = count_where(nonzero_, is_nonzero);
    survivors_ = count_where(
        survivors_, kZeroStaysZero ? restored != splat(0) : hn::And(is_nonzero, restored != splat(0)));
  }

  [[nodiscard]] HWY_INLINE math::ShortSums total() const {
    const auto sum = [](Floats lanes) HWY_ATTR { return hn::GetLane(hn::SumOfLanes(kFloats, lanes)); };
    // Both counts are at most kPieceValues, so one reduction serves them.
    const auto counts = static_cast<std::uint32_t>(
        hn::GetLane(hn::SumOfLanes(kInts, hn::Or(nonzero_, hn::ShiftLeft<16>(survivors_)))));
    return {.signal = sum(signal_),
            .noise = sum(noise_),
            .signal_error = sum(signal_error_),
            .abs_error = sum(abs_error_),
            .max_abs_error = hn::GetLane(hn::MaxOfLanes(kFloats, max_abs_error_)),
            .nonzero = counts & 0xFFFFU,
            .survivors = counts >> 16U};
  }

  HWY_INLINE LaneSums()
      : signal_(splat(0)),
        noise_(signal_),
        signal_error_(signal_),
        abs_error_(signal_),
        max_abs_error_(signal_),
        nonzero_(hn::Zero(kInts)),
        survivors_(nonzero_) {}

 private:
  Floats signal_;
  Floats noise_;
  Floats signal_error_;
  Floats abs_error_;
  Floats max_abs_error_;
  Ints nonzero_;
  Ints survivors_;
};

}  // namespace quantscope::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
