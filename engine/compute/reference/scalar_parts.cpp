#include "engine/compute/reference/scalar_parts.h"

#include <algorithm>

#include "engine/math/codes.h"

namespace quantscope {
namespace one_lane {

// Highway's names, for a single float.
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

#include "engine/compute/scale_search-inl.h"

}  // namespace one_lane

namespace {

class ScalarPartKernels final : public PartKernels {
 public:
  void signed_extremes(Parts parts, PerPart& extremes) const override {
    for (std::size_t part = 0; part < parts.count; ++part) {
      extremes[part] = 0;
      for (const float value : std::span(parts.at(part), parts.length)) {
        if (std::abs(value) > std::abs(extremes[part])) extremes[part] = value;
      }
    }
  }

  void ranges(Parts parts, PerPart& lows, PerPart& highs) const override {
    for (std::size_t part = 0; part < parts.count; ++part) {
      const auto [low, high] = std::ranges::minmax(std::span(parts.at(part), parts.length));
      lows[part] = low + 0.0F;
      highs[part] = high + 0.0F;
    }
  }

  void search(Parts parts, const ScaleSearch& how, PerPart& steps, PerPart& offsets) const override {
    one_lane::search_parts(parts, how, steps, offsets);
  }

  void even_codes(Parts parts, EvenCodes rule, const PerPart& multipliers, const PerPart* offsets,
                  std::uint8_t* codes) const override {
    for (std::size_t i = 0; i < parts.count * parts.length; ++i) {
      const std::size_t part = i / parts.length;
      const float steps = std::min(parts.values[i] - (offsets != nullptr ? (*offsets)[part] : 0), FLT_MAX) *
                          multipliers[part];
      const float code =
          rule.halves_go_away_from_centre ? std::round(steps) + rule.centre : steps + (rule.centre + 0.5F);
      codes[i] = static_cast<std::uint8_t>(std::clamp(code, 0.0F, rule.top));
    }
  }

  void nearest_codes(Parts parts, const math::Codebook& rising, const PerPart& multipliers,
                     std::uint8_t* codes) const override {
    for (std::size_t i = 0; i < parts.count * parts.length; ++i)
      codes[i] = static_cast<std::uint8_t>(
          math::codebook_rank(parts.values[i] * multipliers[i / parts.length], rising));
  }

  void rounding_errors(std::span<const float> values, const RoundingTrials& trials,
                       RoundingTrials::Each& errors) const override {
    one_lane::sum_rounding_errors(values, trials, errors);
  }
};

}  // namespace

const PartKernels& scalar_part_kernels() {
  static const ScalarPartKernels stateless;
  return stateless;
}

}  // namespace quantscope
