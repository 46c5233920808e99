#include "engine/backends/reference/scalar_sub_blocks.h"

#include <algorithm>

#include "engine/math/codes.h"

namespace quantscope {
namespace one_lane {

// Highway's names are defined here for a single float, so that the shared search code compiles as scalar
// code.
using Floats = float;
constexpr std::size_t kLanes = 1;
inline float splat(float value) {
  return value;
}
inline float load(const float* value) {
  return *value;
}
inline void store(float value, float* out) {
  *out = value;
}
inline float fused(float a, float b, float c) {
  return std::fma(a, b, c);
}
inline float power_of_two_in(float value) {
  return math::float_from_bits(math::bits_of(value) & 0x7F800000U);
}
inline float Min(float a, float b) {
  return std::min(a, b);
}
inline float Max(float a, float b) {
  return std::max(a, b);
}
inline float Abs(float value) {
  return std::abs(value);
}
inline float Sqrt(float value) {
  return std::sqrt(value);
}
inline bool And(bool a, bool b) {
  return a && b;
}
inline float IfThenElse(bool condition, float yes, float no) {
  return condition ? yes : no;
}

class RisingLevels {
 public:
  explicit RisingLevels(const math::Codebook& codebook) : codebook_(codebook) {}
  [[nodiscard]] float nearest(float value, float multiplier) const {
    return codebook_.levels[math::codebook_rank(value * multiplier, codebook_)];
  }

 private:
  const math::Codebook& codebook_;
};

#include "engine/backends/scale_search-inl.h"

}  // namespace one_lane

namespace {

class ScalarSubBlockKernels final : public SubBlockKernels {
 public:
  void signed_extremes(SubBlocks sub_blocks, PerSubBlock& extremes) const override {
    for (std::size_t sub_block = 0; sub_block < sub_blocks.count; ++sub_block) {
      extremes[sub_block] = 0;
      for (const float value : std::span(sub_blocks.at(sub_block), sub_blocks.length)) {
        if (std::abs(value) > std::abs(extremes[sub_block])) extremes[sub_block] = value;
      }
    }
  }

  void ranges(SubBlocks sub_blocks, PerSubBlock& lows, PerSubBlock& highs) const override {
    for (std::size_t sub_block = 0; sub_block < sub_blocks.count; ++sub_block) {
      const auto [low, high] = std::ranges::minmax(std::span(sub_blocks.at(sub_block), sub_blocks.length));
      lows[sub_block] = low + 0.0F;
      highs[sub_block] = high + 0.0F;
    }
  }

  void search(SubBlocks sub_blocks, const ScaleSearch& how, PerSubBlock& steps,
              PerSubBlock& offsets) const override {
    one_lane::search_sub_blocks(sub_blocks, how, steps, offsets);
  }

  void even_codes(SubBlocks sub_blocks, EvenCodes rule, const PerSubBlock& multipliers,
                  const PerSubBlock* offsets, std::uint8_t* codes) const override {
    for (std::size_t i = 0; i < sub_blocks.count * sub_blocks.length; ++i) {
      const std::size_t sub_block = i / sub_blocks.length;
      const float steps =
          std::min(sub_blocks.values[i] - (offsets != nullptr ? (*offsets)[sub_block] : 0), FLT_MAX) *
          multipliers[sub_block];
      const float code =
          rule.halves_go_away_from_centre ? std::round(steps) + rule.centre : steps + (rule.centre + 0.5F);
      codes[i] = static_cast<std::uint8_t>(std::clamp(code, 0.0F, rule.top));
    }
  }

  void nearest_codes(SubBlocks sub_blocks, const math::Codebook& rising, const PerSubBlock& multipliers,
                     std::uint8_t* codes) const override {
    for (std::size_t i = 0; i < sub_blocks.count * sub_blocks.length; ++i)
      codes[i] = static_cast<std::uint8_t>(
          math::codebook_rank(sub_blocks.values[i] * multipliers[i / sub_blocks.length], rising));
  }

  void rounding_errors(std::span<const float> values, const RoundingTrials& trials,
                       RoundingTrials::Each& errors) const override {
    one_lane::sum_rounding_errors(values, trials, errors);
  }
};

}  // namespace

const SubBlockKernels& scalar_sub_block_kernels() {
  static const ScalarSubBlockKernels stateless;
  return stateless;
}

}  // namespace quantscope
