#include "engine/formats/grid.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/core/text.h"
#include "engine/formats/gguf_types.h"
#include "engine/math/codes.h"

namespace quantscope {

Grid::Grid(GridSpec spec, int bits) : spec_(std::move(spec)), bits_(bits) {
  if (spec_.format) {
    take_levels(spec_.format->coding());
  } else if (kind() == GridKind::binary) {
    bits_ = 1;
    levels_ = {-1, 1};
    is_whole_ = false;
  } else if (kind() == GridKind::ternary) {
    bits_ = 2;
    levels_ = {-1, 0, 1};
  } else {
    const int first = kind() == GridKind::unsigned_integer ? 0 : -(1 << (bits - 1));
    for (int code = first; code < first + (1 << bits); ++code) levels_.push_back(static_cast<float>(code));
  }
}

Grid Grid::with_levels_of(const math::Coding& coding) const {
  Grid fitted = *this;
  fitted.take_levels(coding);
  return fitted;
}

void Grid::take_levels(const math::Coding& coding) {
  using enum math::Family;
  bits_ = static_cast<int>(coding.bits);
  const int all = 1 << bits_;
  first_code_ = coding.family == gguf ? coding.gguf->lowest_code : coding.family == integer ? 1 - all / 2 : 0;
  const int count = coding.family == codebook  ? coding.codebook.size
                    : coding.family == integer ? all - 1
                                               : all;
  level_by_code_.clear();
  for (int code = first_code_; code < first_code_ + count; ++code)
    level_by_code_.push_back(
        (coding.family == gguf ? coding.gguf->level(code) : math::decode(coding, code, {1, 1, 0, 0})) + 0.0F);
  levels_ = level_by_code_;
  std::ranges::sort(levels_);
  levels_.erase(std::ranges::unique(levels_).begin(), levels_.end());
  if (levels_.size() == 1) levels_.push_back(levels_[0] + 1);
  is_whole_ = lowest() == std::round(lowest()) && std::ranges::adjacent_find(levels_, [](float a, float b) {
                                                    return b != a + 1;
                                                  }) == levels_.end();
}

std::size_t Grid::place_below(float u) const {
  return static_cast<std::size_t>(std::upper_bound(levels_.begin() + 1, levels_.end() - 1, u) -
                                  levels_.begin()) -
         1;
}

float Grid::gap_at(float u) const {
  const std::size_t below = is_whole_ ? 0 : place_below(u);
  return levels_[below + 1] - levels_[below];
}

float Grid::nearest_level(float u) const {
  const std::size_t below = place_below(u);
  const float middle = levels_[below] / 2 + levels_[below + 1] / 2;
  return levels_[below + (u > middle || (u == middle && u >= 0) ? 1 : 0)];
}

float Grid::starting_step(double mean_magnitude, float floor) const {
  double step = mean_magnitude;
  if (kind() != GridKind::binary && kind() != GridKind::ternary) {
    // Uneven levels reach as far as the same number of even ones would.
    const double reach = highest() > 0 ? highest() : -lowest();
    const auto positive =
        std::max<double>(static_cast<double>(levels_.end() - std::ranges::upper_bound(levels_, 0.0F)), 1);
    step = 2 * mean_magnitude / std::sqrt(positive) * (positive / reach);
  }
  return static_cast<float>(std::clamp<double>(step, floor, FLT_MAX));
}

double Grid::step_factor(Count values) const {
  return 1 /
         std::sqrt(static_cast<double>(values) * static_cast<double>(highest() > 0 ? highest() : -lowest()));
}

std::string Grid::description() const {
  if (!spec_.takes_bits()) return printable(spec_.name()) + (spec_.format ? "" : " levels");
  return fmt::format("{} bits{}", bits_, kind() == GridKind::integer ? "" : " (" + spec_.name() + ")");
}

std::string Grid::adjective() const {
  if (!spec_.takes_bits()) return printable(spec_.name());
  return fmt::format("{}-bit{}", bits_, kind() == GridKind::integer ? "" : " " + spec_.name());
}

}  // namespace quantscope
