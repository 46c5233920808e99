// The vector form of engine/math/adam.h. It does the same operations in the same order, to give the same
// bits.
#include <algorithm>
#include <bit>
#include <tuple>

#include "engine/backends/reference/scalar_adam.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/backends/cpu/vector_adam.cpp"
#include <hwy/foreach_target.h>

#include "engine/backends/cpu/vector_dynamic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantscope::cpu::HWY_NAMESPACE {
namespace {

using math::Moments;
using Bytes = std::uint8_t*;

struct MomentVectors {
  Floats m;
  Floats v;
};

HWY_INLINE MomentVectors next_moments(const math::AdamStep& step, MomentVectors last, Floats gradient) {
  return {splat(step.beta1) * last.m + splat(step.rest1) * gradient,
          splat(step.beta2) * last.v + splat(step.rest2) * gradient * gradient};
}

HWY_INLINE void step_parameters(const math::AdamStep& step, float* parameters, MomentVectors moments) {
  const Floats spread = hn::Sqrt(moments.v) * splat(step.root_correction) + splat(step.epsilon);
  store(load(parameters) * splat(step.kept) - splat(step.rate) * moments.m / spread, parameters);
}

// Prefetches far enough ahead to hide the memory's latency. The hardware prefetcher stops at page boundaries.
template <class T>
HWY_INLINE void fetch_ahead(const T* items) {
  constexpr std::uintptr_t kValuesAhead = 512;
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(items) + kValuesAhead * sizeof(T);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie past the array
  __builtin_prefetch(reinterpret_cast<const void*>(address));
}

Range whole_vectors(Count count) {
  return {0, count / kLanes * kLanes};
}

// Holds the new moments of a block, or of a part of a long block, in the first-level cache. It makes
// many short passes over them, because the processor cannot overlap enough rounds of a long loop.
class BlockMoments {
 public:
  static constexpr Count kCapacity = 1024;

  // Decodes and updates the moments of `part`, given the block's old absmax. Returns their new absmax.
  HWY_INLINE Moments advance(const AdamRun& run, Range part, Moments absmax) {
    const math::AdamStep step = run.step;  // a local copy, which no store can alias
    const auto* m_codes = static_cast<Bytes>(run.state.m) + part.begin;
    const auto* v_codes = static_cast<Bytes>(run.state.v) + part.begin;
    const float* gradients = run.gradients + part.begin;
    count_ = part.size();
    const Count whole = whole_vectors(count_).end;
    Ints largest_m = hn::Zero(kInts);
    // Since v is never negative, a sign can only be that of a NaN.
    const hn::RebindToUnsigned<FloatTag> words;
    auto largest_v = hn::Zero(words);
    for (Count i = planes_.m.decode(m_codes, count_, m_.data()); i < whole; i += kLanes)
      store(tables_.m.decode(load_bytes(m_codes + i)), &m_[i]);
    for (Count i = planes_.v.decode(v_codes, count_, v_.data()); i < whole; i += kLanes)
      store(tables_.v.decode(load_bytes(v_codes + i)), &v_[i]);
    for (Count i = 0; i < whole; i += kLanes) {
      fetch_ahead(gradients + i);
      const MomentVectors moments = next_moments(
          step, {load(&m_[i]) * splat(absmax.m), load(&v_[i]) * splat(absmax.v)}, load(gradients + i));
      largest_m = hn::Max(largest_m, magnitude_bits(moments.m));
      largest_v = hn::Max(largest_v, hn::BitCast(words, moments.v));
      store(moments.m, &m_[i]);
      store(moments.v, &v_[i]);
    }
    for (Count i = whole; i < count_; ++i) {
      const Moments moments =
          math::next_moments(step, math::decode_dynamic({m_codes[i], v_codes[i]}, absmax), gradients[i]);
      m_[i] = moments.m;
      v_[i] = moments.v;
    }
    return finite_absmax(
        {largest_lane(largest_m), math::float_from_bits(hn::GetLane(hn::MaxOfLanes(words, largest_v)))},
        whole);
  }

  Moments take(const float* m, const float* v, Range part) {
    count_ = part.size();
    std::copy_n(m + part.begin, count_, m_.begin());
    std::copy_n(v + part.begin, count_, v_.begin());
    Ints largest_m = hn::Zero(kInts);
    Ints largest_v = largest_m;
    const Count whole = whole_vectors(count_).end;
    for (Count i = 0; i < whole; i += kLanes) {
      largest_m = hn::Max(largest_m, magnitude_bits(load(&m_[i])));
      largest_v = hn::Max(largest_v, magnitude_bits(load(&v_[i])));
    }
    return finite_absmax({largest_lane(largest_m), largest_lane(largest_v)}, whole);
  }

  // Stores the codes, and updates the parameters unless they are null. The square root and the division
  // occupy one execution unit for a long time, so they share a loop with other work.
  HWY_INLINE void finish(const math::StateCoding& coding, const math::AdamStep step, Moments absmax,
                         float* parameters, Bytes m_codes, Bytes v_codes) {
    const Moments multipliers = math::multipliers_for(absmax);
    const Count whole = is_finite_ ? whole_vectors(count_).end : 0;
    unsure_count_ = 0;
    for (Count i = 0; i < whole; i += kLanes) {
      const MomentVectors moments{load(&m_[i]), load(&v_[i])};
      m_places_.put(tables_.m.locate(moments.m * splat(multipliers.m)), i);
      v_places_.put(tables_.v.locate(moments.v * splat(multipliers.v)), i);
      if (parameters == nullptr) continue;
      fetch_ahead(parameters + i);
      step_parameters(step, parameters + i, moments);
    }
    const auto code_of_v = [&](Count i, auto keeps_positive) HWY_ATTR {
      const auto [rank, certainty] = tables_.v.estimate(v_places_.at(i));
      const Ints code = rank - hn::Set(kInts, kRankBias);
      if constexpr (!keeps_positive) return std::pair(code, certainty);
      return std::pair(hn::Max(code, count_where(hn::Zero(kInts), load(&v_[i]) > splat(0))), certainty);
    };
    if (coding.keeps_positive_v) {
      encode_vectors(whole, v_codes, [&](Count i) HWY_ATTR { return code_of_v(i, std::true_type()); });
    } else {
      encode_vectors(whole, v_codes, [&](Count i) HWY_ATTR { return code_of_v(i, std::false_type()); });
    }
    constexpr int kZero = math::dynamic_zero_code(math::Sign::both);
    const Ints last_negative = hn::Set(kInts, kZero - (coding.keeps_negative_m ? 1 : 0));
    encode_vectors(whole, m_codes, [&](Count i) HWY_ATTR {
      const Floats m = load(&m_[i]);
      const auto [rank, certainty] = tables_.m.estimate(m_places_.at(i));
      // The code of -1 would be below zero, and is clamped when it is stored.
      const Ints negative = hn::Min(hn::Set(kInts, kZero + kRankBias) - rank, last_negative);
      const Ints positive = rank + hn::Set(kInts, kZero - kRankBias);
      return std::pair(hn::IfThenElse(hn::RebindMask(kInts, m < splat(0)), negative, positive), certainty);
    });

    const auto encode_one = [&](Count i) {
      const math::MomentCodes codes =
          math::encode_dynamic(coding, math::storable({m_[i], v_[i]}), multipliers);
      m_codes[i] = static_cast<std::uint8_t>(codes.m);
      v_codes[i] = static_cast<std::uint8_t>(codes.v);
    };
    std::for_each_n(unsure_.begin(), unsure_count_, encode_one);
    for (Count i = whole; i < count_; ++i) {
      encode_one(i);
      if (parameters != nullptr)
        parameters[i] = math::next_parameter(coding, step, parameters[i], {m_[i], v_[i]});
    }
  }

  [[nodiscard]] Count lost_v(const std::uint8_t* v_codes) const {
    unsigned lost = 0;
    for (Count i = 0; i < count_; ++i)
      lost += static_cast<unsigned>(math::finite_or_zero(v_[i]) > 0) & static_cast<unsigned>(v_codes[i] == 0);
    return lost;
  }

 private:
  using Array = std::array<float, kCapacity>;
  static constexpr int kRankBias = DynamicTable<math::Sign::both>::kRankBias;

  struct alignas(64) Places {
    HWY_INLINE void put(TablePlace place, Count i) {
      store(place.magnitude, &magnitudes[i]);
      hn::Store(place.segment, kInts, &segments[i]);
    }
    [[nodiscard]] HWY_INLINE TablePlace at(Count i) const {
      return {load(&magnitudes[i]), hn::Load(kInts, &segments[i])};
    }

    Array magnitudes;
    std::array<std::int32_t, kCapacity> segments;
  };

  HWY_INLINE void note_unsure(Ints certainty, Count first) {
    std::array<std::uint8_t, 8> bits{};
    hn::StoreMaskBits(kInts, certainty == hn::Zero(kInts), bits.data());
    for (unsigned lanes = bits[0] | bits[1] << 8U; lanes != 0; lanes &= lanes - 1)
      unsure_[unsure_count_++] = static_cast<std::uint16_t>(first + std::countr_zero(lanes));
  }

  // estimate(position) returns a vector's codes and their certainty. Four vectors share a store and a test.
  template <class Estimate>
  HWY_INLINE void encode_vectors(Count count, Bytes out, const Estimate& estimate) {
    Count i = 0;
    for (; i + 4 * kLanes <= count; i += 4 * kLanes) {
      std::array<Ints, 4> codes;
      std::array<Ints, 4> sure;
      QS_UNROLL_LOOP
      for (Count k = 0; k < 4; ++k) std::tie(codes[k], sure[k]) = estimate(i + k * kLanes);
      fetch_ahead(out + i);
      store_clamped_bytes(codes, out + i);
      const Ints least = hn::Min(hn::Min(sure[0], sure[1]), hn::Min(sure[2], sure[3]));
      if (HWY_LIKELY(hn::AllFalse(kInts, least == hn::Zero(kInts)))) continue;
      QS_UNROLL_LOOP
      for (Count k = 0; k < 4; ++k) note_unsure(sure[k], i + k * kLanes);
    }
    for (; i < count; i += kLanes) {
      const auto [code, certainty] = estimate(i);
      store_low_bytes(hn::Max(code, hn::Zero(kInts)), out + i);
      note_unsure(certainty, i);
    }
  }

  // Extends the absmax of the values before `rest` to all values. If it is not finite, all are scanned again.
  HWY_INLINE Moments finite_absmax(Moments absmax, Count rest) {
    is_finite_ = math::is_finite(absmax.m) && math::is_finite(absmax.v);
    if (!is_finite_) absmax = {};
    for (Count i = is_finite_ ? rest : 0; i < count_; ++i)
      absmax = math::widen_absmax(absmax, math::storable({m_[i], v_[i]}));
    return absmax;
  }

  struct Tables {
    DynamicTable<math::Sign::both> m;
    DynamicTable<math::Sign::positive> v;
  };
  static const Tables& shared_tables() {
    static const Tables tables;
    return tables;
  }

  struct Planes {
    BytePlanes m{math::Sign::both};
    BytePlanes v{math::Sign::positive};
  };
  static const Planes& shared_planes() {
    static const Planes planes;
    return planes;
  }

  const Tables tables_ = shared_tables();
  const Planes& planes_ = shared_planes();
  alignas(64) Array m_;
  alignas(64) Array v_;
  Places m_places_;
  Places v_places_;
  Count count_ = 0;
  bool is_finite_ = true;
  std::array<std::uint16_t, 2 * kCapacity> unsure_;  // the positions that the scalar code must encode
  std::size_t unsure_count_ = 0;
};

// Encodes every block. fill(part, block) puts moments into `held` and returns their absmax. Most parts of a
// long block are filled twice, first to find its absmax.
template <class Fill>
HWY_INLINE void store_blocks(const AdamRun run, BlockMoments& held, const Fill& fill) {
  const math::AdamState& state = run.state;
  Count lost = 0;
  for (Count begin = 0, block = 0; begin < state.count; begin += run.coding.block, ++block) {
    const Count end = std::min(begin + run.coding.block, state.count);
    const auto part_at = [end](Count first) {
      return Range{first, std::min(first + BlockMoments::kCapacity, end)};
    };
    Moments absmax = run.coding.first_absmax();
    for (Count first = begin + BlockMoments::kCapacity; first < end; first += BlockMoments::kCapacity)
      absmax = math::widen_absmax(absmax, fill(part_at(first), block));
    for (Count first = begin; first < end; first += BlockMoments::kCapacity) {
      absmax = math::widen_absmax(absmax, fill(part_at(first), block));
      Bytes v_codes = static_cast<Bytes>(state.v) + first;
      held.finish(run.coding, run.step, absmax, run.parameters != nullptr ? run.parameters + first : nullptr,
                  static_cast<Bytes>(state.m) + first, v_codes);
      if (run.lost_v != nullptr) lost += held.lost_v(v_codes);
    }
    static_cast<Moments*>(state.scales)[block] = absmax;
  }
  if (run.lost_v != nullptr) *run.lost_v = static_cast<double>(lost);
}

HWY_INLINE Floats linear_values(const math::LinearGrid& grid, Floats codes) {
  return saturate(splat(grid.low) + codes * splat(grid.step));
}

HWY_INLINE Floats linear_codes(const math::LinearGrid& grid, Floats values) {
  return hn::Round(hn::Min((values - splat(grid.low)) / splat(grid.divisor), splat(math::kLinearLastCode)));
}

// Calls visit(position, new moments) for each whole vector, and returns the part of the run that is left.
template <class Visitor>
HWY_INLINE AdamRun for_each_linear_vector(const AdamRun run, const Visitor& visit) {
  const math::LinearGrids grids =
      math::linear_grids(*static_cast<const math::MomentRanges*>(run.state.scales));
  const auto codes_at = [](void* codes, Count i) HWY_ATTR {
    return hn::ConvertTo(kFloats, load_bytes(static_cast<Bytes>(codes) + i));
  };
  const Count whole = whole_vectors(run.state.count).end;
  for (Count i = 0; i < whole; i += kLanes) {
    fetch_ahead(run.gradients + i);
    const MomentVectors last{linear_values(grids.m, codes_at(run.state.m, i)),
                             linear_values(grids.v, codes_at(run.state.v, i))};
    visit(i, next_moments(run.step, last, load(run.gradients + i)));
  }
  return part_of(run, {whole, run.state.count});
}

class VectorAdamKernels final : public AdamKernels {
 public:
  void step_floats(const AdamRun& given) override {
    const AdamRun run = given;
    auto* m = static_cast<float*>(run.state.m);
    auto* v = static_cast<float*>(run.state.v);
    // The four arrays may share their cache sets, so each line is read whole before any is written.
    constexpr Count kVectors = 32 / kLanes < 4 ? 32 / kLanes : 4;
    const Count whole = run.state.count / (kVectors * kLanes) * (kVectors * kLanes);
    for (Count i = 0; i < whole; i += kVectors * kLanes) {
      std::array<MomentVectors, kVectors> moments;
      QS_UNROLL_LOOP
      for (Count k = 0, at = i; k < kVectors; ++k, at += kLanes)
        moments[k] = next_moments(run.step, {load(m + at), load(v + at)}, load(run.gradients + at));
      QS_UNROLL_LOOP
      for (Count k = 0; k < kVectors; ++k) store(moments[k].m, m + i + k * kLanes);
      QS_UNROLL_LOOP
      for (Count k = 0; k < kVectors; ++k) store(moments[k].v, v + i + k * kLanes);
      QS_UNROLL_LOOP
      for (Count k = 0; k < kVectors; ++k)
        step_parameters(run.step, run.parameters + i + k * kLanes, moments[k]);
    }
    scalar_adam_kernels().step_floats(part_of(run, {whole, run.state.count}));
  }

  void step_levels(const AdamRun& run) override { step_with_levels(run); }

  void step_dynamic(const AdamRun& run) override {
    BlockMoments held;
    store_blocks(run, held, [&](Range part, Count block) HWY_ATTR {
      return held.advance(run, part, static_cast<const Moments*>(run.state.scales)[block]);
    });
  }

  void store_dynamic(const float* m, const float* v, const math::StateCoding& coding,
                     const math::AdamState& state) override {
    BlockMoments held;
    store_blocks({.coding = coding, .state = state}, held,
                 [&](Range part, Count) HWY_ATTR { return held.take(m, v, part); });
  }

  void find_ranges(const AdamRun& run, math::MomentRanges* ranges) override {
    MomentVectors low{splat(FLT_MAX), splat(FLT_MAX)};
    MomentVectors high{splat(-FLT_MAX), splat(-FLT_MAX)};
    const AdamRun rest = for_each_linear_vector(run, [&](Count, MomentVectors moments) HWY_ATTR {
      const MomentVectors finite{finite_or_zero(moments.m), finite_or_zero(moments.v)};
      low = {hn::Min(low.m, finite.m), hn::Min(low.v, finite.v)};
      high = {hn::Max(high.m, finite.m), hn::Max(high.v, finite.v)};
    });
    scalar_adam_kernels().find_ranges(rest, ranges);
    math::merge(
        *ranges,
        {{hn::GetLane(hn::MinOfLanes(kFloats, low.m)), hn::GetLane(hn::MinOfLanes(kFloats, low.v))},
         {hn::GetLane(hn::MaxOfLanes(kFloats, high.m)), hn::GetLane(hn::MaxOfLanes(kFloats, high.v))}});
  }

  void step_linear(const AdamRun& given, const math::MomentRanges* ranges) override {
    if (given.coding.is_stochastic) return scalar_adam_kernels().step_linear(given, ranges);
    const AdamRun run = given;
    const math::LinearGrids grids = math::linear_grids(*ranges);
    const Floats zero = hn::Zero(kFloats);
    Count lost = 0;
    const AdamRun rest = for_each_linear_vector(run, [&](Count i, MomentVectors moments) HWY_ATTR {
      fetch_ahead(run.parameters + i);
      step_parameters(run.step, run.parameters + i, moments);
      const Floats v = finite_or_zero(moments.v);
      const MomentVectors codes{linear_codes(grids.m, finite_or_zero(moments.m)), linear_codes(grids.v, v)};
      store_low_bytes(hn::ConvertTo(kInts, codes.m), static_cast<Bytes>(run.state.m) + i);
      store_low_bytes(hn::ConvertTo(kInts, codes.v), static_cast<Bytes>(run.state.v) + i);
      if (run.lost_v != nullptr)
        lost += hn::CountTrue(kFloats, hn::And(v > zero, linear_values(grids.v, codes.v) == zero));
    });
    scalar_adam_kernels().step_linear(rest, ranges);
    if (run.lost_v != nullptr) *run.lost_v += static_cast<double>(lost);
  }
};

}  // namespace

AdamKernels& adam_kernels() {
  static VectorAdamKernels stateless;
  return stateless;
}

}  // namespace quantscope::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
