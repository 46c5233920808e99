// The vector implementation of SubBlockKernels.
#include <algorithm>

#include "engine/formats/sub_block_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/backends/cpu/vector_sub_blocks.cpp"
#include <hwy/foreach_target.h>

#include "engine/backends/cpu/vector_grids-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantscope::cpu::HWY_NAMESPACE {
namespace {

using RisingLevels = CodebookLevels<Lookup::search>;

// Returns a * b + c with a single rounding, even if the processor has no FMA instruction.
HWY_INLINE Floats fused(Floats a, Floats b, Floats c) {
  if constexpr (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2) return hn::MulAdd(a, b, c);
  std::array<std::array<float, kLanes>, 3> lanes{};
  store(a, lanes[0].data());
  store(b, lanes[1].data());
  store(c, lanes[2].data());
  for (std::size_t i = 0; i < kLanes; ++i) lanes[0][i] = std::fma(lanes[0][i], lanes[1][i], lanes[2][i]);
  return load(lanes[0].data());
}

HWY_INLINE Floats power_of_two_in(Floats values) {
  return hn::And(values, splat(INFINITY));
}

// Prefetches the next batch while this one is computed. It helps when the values lie in the tensor's own
// memory.
HWY_INLINE void fetch_ahead(const float* values) {
  __builtin_prefetch(values + kPieceValues);
}

#include "engine/backends/scale_search-inl.h"

template <std::size_t kLength>
void signed_extremes_of(SubBlocks sub_blocks, PerSubBlock& extremes) {
  for (std::size_t sub_block = 0; sub_block < sub_blocks.count; ++sub_block) {
    const float* values = sub_blocks.values + sub_block * kLength;
    fetch_ahead(values);
    Ints largest = hn::Zero(kInts);
    QS_UNROLL_LOOP
    for (std::size_t i = 0; i < kLength; i += kLanes)
      largest = hn::Max(largest, magnitude_bits(load(values + i)));
    largest = hn::MaxOfLanes(kInts, largest);
    std::uint32_t places = 0;
    QS_UNROLL_LOOP
    for (std::size_t i = 0; i < kLength; i += kLanes) {
      std::array<std::uint8_t, 8> bits{};
      hn::StoreMaskBits(kInts, magnitude_bits(load(values + i)) == largest, bits.data());
      places |= (bits[0] | (kLanes > 8 ? std::uint32_t{bits[1]} << 8U : 0U)) << i;
    }
    extremes[sub_block] = values[hwy::Num0BitsBelowLS1Bit_Nonzero32(places)] + 0.0F;
  }
}

template <bool kAway, bool kOffsets, std::size_t kLength>
void even_codes_of(SubBlocks sub_blocks, EvenCodes rule, const PerSubBlock& multipliers,
                   const PerSubBlock* offsets, std::uint8_t* HWY_RESTRICT codes) {
  const Floats bias = splat(kAway ? rule.centre : rule.centre + 0.5F);
  const Floats top = splat(rule.top);
  for (std::size_t sub_block = 0, i = 0; sub_block < sub_blocks.count; ++sub_block) {
    const Floats multiplier = splat(multipliers[sub_block]);
    const Floats offset = splat(kOffsets ? (*offsets)[sub_block] : 0);
    fetch_ahead(sub_blocks.values + i + kLength - 1);
    QS_UNROLL_LOOP
    for (std::size_t done = 0; done < kLength; done += kLanes, i += kLanes) {
      const Floats values = load(sub_blocks.values + i);
      const Floats steps = (kOffsets ? hn::Min(values - offset, splat(FLT_MAX)) : values) * multiplier;
      const Floats code = hn::Min(hn::Max((kAway ? round_away(steps) : steps) + bias, splat(0)), top);
      store_low_bytes(hn::ConvertTo(kInts, code), codes + i);
    }
  }
}

class VectorSubBlockKernels final : public SubBlockKernels {
 public:
  void signed_extremes(SubBlocks sub_blocks, PerSubBlock& extremes) const override {
    (sub_blocks.length == SubBlocks::kLongest ? signed_extremes_of<SubBlocks::kLongest>
                                              : signed_extremes_of<16>)(sub_blocks, extremes);
  }

  void ranges(SubBlocks sub_blocks, PerSubBlock& lows, PerSubBlock& highs) const override {
    for (std::size_t sub_block = 0; sub_block < sub_blocks.count; ++sub_block) {
      Floats low = load(sub_blocks.at(sub_block));
      Floats high = low;
      for (std::size_t i = kLanes; i < sub_blocks.length; i += kLanes) {
        low = hn::Min(low, load(sub_blocks.at(sub_block) + i));
        high = hn::Max(high, load(sub_blocks.at(sub_block) + i));
      }
      lows[sub_block] = hn::GetLane(hn::MinOfLanes(kFloats, low)) + 0.0F;
      highs[sub_block] = hn::GetLane(hn::MaxOfLanes(kFloats, high)) + 0.0F;
    }
  }

  void search(SubBlocks sub_blocks, const ScaleSearch& how, PerSubBlock& steps,
              PerSubBlock& offsets) const override {
    search_sub_blocks(sub_blocks, how, steps, offsets);
  }

  void even_codes(SubBlocks sub_blocks, EvenCodes rule, const PerSubBlock& multipliers,
                  const PerSubBlock* offsets, std::uint8_t* codes) const override {
    const auto run = [&]<bool kAway, bool kOffsets>() {
      (sub_blocks.length == 16
           ? even_codes_of<kAway, kOffsets, 16>
           : even_codes_of<kAway, kOffsets, 32>)(sub_blocks, rule, multipliers, offsets, codes);
    };
    if (rule.halves_go_away_from_centre)
      return offsets != nullptr ? run.operator()<true, true>() : run.operator()<true, false>();
    offsets != nullptr ? run.operator()<false, true>() : run.operator()<false, false>();
  }

  void nearest_codes(SubBlocks sub_blocks, const math::Codebook& rising, const PerSubBlock& multipliers,
                     std::uint8_t* codes) const override {
    const RisingLevels levels(rising);
    for (std::size_t sub_block = 0, i = 0; sub_block < sub_blocks.count; ++sub_block) {
      for (const std::size_t end = i + sub_blocks.length; i < end; i += kLanes)
        store_low_bytes(levels.rank(load(sub_blocks.values + i) * splat(multipliers[sub_block])), codes + i);
    }
  }

  void rounding_errors(std::span<const float> values, const RoundingTrials& trials,
                       RoundingTrials::Each& errors) const override {
    sum_rounding_errors(values, trials, errors);
  }
};

}  // namespace

const SubBlockKernels& sub_block_kernels() {
  static const VectorSubBlockKernels stateless;
  return stateless;
}

}  // namespace quantscope::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
