// engine/math/adam.h on whole vectors, operation for operation.
#include <algorithm>
#include <bit>

#include "engine/compute/reference/scalar_adam.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/compute/cpu/vector_adam.cpp"
#include <hwy/foreach_target.h>

#include "engine/compute/cpu/vector_dynamic-inl.h"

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

// Far enough ahead to cover the memory's latency, and across the pages at which the processor stops.
template <class T>
HWY_INLINE void fetch_ahead(const T* items) {
  constexpr std::uintptr_t kValuesAhead = 512;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie past the array
  __builtin_prefetch(
      reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(items) + kValuesAhead * sizeof(T)));
}

Range whole_vectors(Count count) {
  return {0, count / kLanes * kLanes};
}

// The new moments of a block, or of a part of a long one, in the first-level cache.
class BlockMoments {
 public:
  static constexpr Count kCapacity = 1024;

  // Returns their absmax.
  template <bool kStepsParameters>
  HWY_INLINE Moments advance(const AdamRun& run, Range part, Moments absmax) {
    const math::AdamStep step = run.step;  // copies, which no store can change
    const auto* m_codes = static_cast<Bytes>(run.state.m) + part.begin;
    const auto* v_codes = static_cast<Bytes>(run.state.v) + part.begin;
    const float* gradients = run.gradients + part.begin;
    float* parameters = run.parameters + part.begin;
    count_ = part.size();
    const Count whole = whole_vectors(count_).end;
    for (Count i = 0; i < whole; i += kLanes) {
      fetch_ahead(gradients + i);
      fetch_ahead(parameters + i);
      const MomentVectors last{m_table().decode(load_bytes(m_codes + i)) * splat(absmax.m),
                               v_table().decode(load_bytes(v_codes + i)) * splat(absmax.v)};
      const MomentVectors moments = next_moments(step, last, load(gradients + i));
      if constexpr (kStepsParameters) step_parameters(step, parameters + i, moments);
      store(moments.m, &m_[i]);
      store(moments.v, &v_[i]);
    }
    for (Count i = whole; i < count_; ++i) {
      const Moments moments =
          math::next_moments(step, math::decode_dynamic({m_codes[i], v_codes[i]}, absmax), gradients[i]);
      if constexpr (kStepsParameters) parameters[i] = math::next_parameter(step, parameters[i], moments);
      m_[i] = moments.m;
      v_[i] = moments.v;
    }
    return {make_storable(m_), make_storable(v_)};
  }

  Moments take(const float* m, const float* v, Range part) {
    count_ = part.size();
    std::copy_n(m + part.begin, count_, m_.begin());
    std::copy_n(v + part.begin, count_, v_.begin());
    return {make_storable(m_), make_storable(v_)};
  }

  HWY_INLINE void encode(const math::StateCoding& coding, Moments absmax, Bytes m_codes,
                         Bytes v_codes) const {
    const Moments multipliers = math::multipliers_for(absmax);
    const auto encode_one = [&](Count i) {
      const math::MomentCodes codes = math::encode_dynamic(coding, {m_[i], v_[i]}, multipliers);
      m_codes[i] = static_cast<std::uint8_t>(codes.m);
      v_codes[i] = static_cast<std::uint8_t>(codes.v);
    };
    constexpr int kBias = DynamicTable<math::Sign::both>::kRankBias;
    constexpr int kZero = math::dynamic_zero_code(math::Sign::both);
    const Floats zero = hn::Zero(kFloats);
    const Ints least_v = hn::Set(kInts, kBias + (coding.keeps_positive_v ? 1 : 0));
    const Count whole = whole_vectors(count_).end;
    for (Count i = 0; i < whole; i += kLanes) {
      const Floats m = load(&m_[i]);
      const Floats v = load(&v_[i]);
      const auto of_m = m_table().estimate(m * splat(multipliers.m));
      const auto of_v = v_table().estimate(v * splat(multipliers.v));
      const Ints negative = hn::Min(hn::Set(kInts, kZero + kBias) - of_m.rank, hn::Set(kInts, kZero - 1));
      store_low_bytes(
          hn::IfThenElse(hn::RebindMask(kInts, m < zero), negative, of_m.rank + hn::Set(kInts, kZero)),
          m_codes + i);
      store_low_bytes(hn::IfThenElse(hn::RebindMask(kInts, v > zero), hn::Max(of_v.rank, least_v), of_v.rank),
                      v_codes + i);
      if (const Choice unsure = hn::Or(of_m.is_unsure, of_v.is_unsure);
          HWY_UNLIKELY(!hn::AllFalse(kFloats, unsure))) {
        std::array<std::uint8_t, 8> bits{};
        hn::StoreMaskBits(kFloats, unsure, bits.data());
        for (unsigned lanes = bits[0] | bits[1] << 8U; lanes != 0; lanes &= lanes - 1)
          encode_one(i + std::countr_zero(lanes));
      }
    }
    for (Count i = whole; i < count_; ++i) encode_one(i);
  }

  [[nodiscard]] Count lost_v(const std::uint8_t* v_codes) const {
    unsigned lost = 0;
    for (Count i = 0; i < count_; ++i)
      lost += static_cast<unsigned>(v_[i] > 0) & static_cast<unsigned>(v_codes[i] == 0);
    return lost;
  }

 private:
  using Array = std::array<float, kCapacity>;

  [[nodiscard]] HWY_INLINE const DynamicTable<math::Sign::both>& m_table() const { return tables_.m; }
  [[nodiscard]] HWY_INLINE const DynamicTable<math::Sign::positive>& v_table() const { return tables_.v; }

  // Returns the absmax.
  HWY_INLINE float make_storable(Array& values) const {
    Ints largest = hn::Zero(kInts);
    const Count whole = whole_vectors(count_).end;
    for (Count i = 0; i < whole; i += kLanes) largest = hn::Max(largest, magnitude_bits(load(&values[i])));
    float absmax = largest_lane(largest);
    const bool is_finite = math::is_finite(absmax);
    if (!is_finite) absmax = 0;
    for (Count i = is_finite ? whole : 0; i < count_; ++i) {
      values[i] = math::finite_or_zero(values[i]);
      absmax = std::max(absmax, fabsf(values[i]));
    }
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

  const Tables tables_ = shared_tables();
  alignas(64) Array m_;
  alignas(64) Array v_;
  Count count_ = 0;
};

// fill(part, block, is_final) puts moments into `held` and returns their absmax. A long block is filled
// twice.
template <class Fill>
HWY_INLINE void store_blocks(const math::StateCoding coding, const math::AdamState state, BlockMoments& held,
                             double* lost_v, const Fill& fill) {
  Count lost = 0;
  for (Count begin = 0, block = 0; begin < state.count; begin += coding.block, ++block) {
    const Count end = std::min(begin + coding.block, state.count);
    const auto part_at = [end](Count first) {
      return Range{first, std::min(first + BlockMoments::kCapacity, end)};
    };
    Moments absmax{};
    for (Count first = begin + BlockMoments::kCapacity; first < end; first += BlockMoments::kCapacity)
      absmax = math::widen_absmax(absmax, fill(part_at(first), block, std::false_type()));
    for (Count first = begin; first < end; first += BlockMoments::kCapacity) {
      absmax = math::widen_absmax(absmax, fill(part_at(first), block, std::true_type()));
      Bytes v_codes = static_cast<Bytes>(state.v) + first;
      held.encode(coding, absmax, static_cast<Bytes>(state.m) + first, v_codes);
      if (lost_v != nullptr) lost += held.lost_v(v_codes);
    }
    static_cast<Moments*>(state.scales)[block] = absmax;
  }
  if (lost_v != nullptr) *lost_v = static_cast<double>(lost);
}

HWY_INLINE Floats linear_values(const math::LinearGrid& grid, Floats codes) {
  return saturate(splat(grid.low) + codes * splat(grid.step));
}

HWY_INLINE Floats linear_codes(const math::LinearGrid& grid, Floats values) {
  return hn::Round(hn::Min((values - splat(grid.low)) / splat(grid.divisor), splat(math::kLinearLastCode)));
}

// Calls visit(position, new moments) for each whole vector, and returns the run's rest.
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
    const Count whole = whole_vectors(run.state.count).end;
    for (Count i = 0; i < whole; i += kLanes) {
      fetch_ahead(run.gradients + i);
      fetch_ahead(run.parameters + i);
      fetch_ahead(m + i);
      fetch_ahead(v + i);
      const MomentVectors moments =
          next_moments(run.step, {load(m + i), load(v + i)}, load(run.gradients + i));
      step_parameters(run.step, run.parameters + i, moments);
      store(moments.m, m + i);
      store(moments.v, v + i);
    }
    scalar_adam_kernels().step_floats(part_of(run, {whole, run.state.count}));
  }

  void step_dynamic(const AdamRun& run) override {
    BlockMoments held;
    store_blocks(
        run.coding, run.state, held, run.lost_v, [&](Range part, Count block, auto is_final) HWY_ATTR {
          return held.advance<is_final>(run, part, static_cast<const Moments*>(run.state.scales)[block]);
        });
  }

  void store_dynamic(const float* m, const float* v, const math::StateCoding& coding,
                     const math::AdamState& state) override {
    BlockMoments held;
    store_blocks(coding, state, held, nullptr,
                 [&](Range part, Count, auto) HWY_ATTR { return held.take(m, v, part); });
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
