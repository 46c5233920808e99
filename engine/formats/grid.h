// The levels to which training rounds a value. A level times the step is what the model computes with.
#pragma once

#include "engine/formats/format.h"

namespace quantscope {

constexpr float kStepFloor = 1e-8F;

enum class GridKind : std::uint8_t { integer, unsigned_integer, binary, ternary, stochastic, format };
// The names of all kinds but the last, in their order.
inline const std::vector<std::string> kGridNames = {"int", "unsigned", "binary", "ternary", "stochastic"};

// What --quantizer names.
struct GridSpec {
  GridKind kind = GridKind::integer;
  std::optional<Format> format;

  [[nodiscard]] std::string name() const {
    return format ? format->spec : kGridNames[static_cast<std::size_t>(kind)];
  }
  [[nodiscard]] bool takes_bits() const {
    return kind != GridKind::binary && kind != GridKind::ternary && kind != GridKind::format;
  }
};

class Grid {
 public:
  // `bits` applies only if the spec takes it.
  Grid(GridSpec spec, int bits);
  // Returns this format's grid with the levels that were fitted to one tensor.
  [[nodiscard]] Grid with_levels_of(const math::Coding& coding) const;

  [[nodiscard]] const GridSpec& spec() const { return spec_; }
  [[nodiscard]] GridKind kind() const { return spec_.kind; }
  // The bits that store one code.
  [[nodiscard]] int bits() const { return bits_; }
  // They rise, and there are at least two.
  [[nodiscard]] const std::vector<float>& levels() const { return levels_; }
  [[nodiscard]] float lowest() const { return levels_.front(); }
  [[nodiscard]] float highest() const { return levels_.back(); }
  // Whether the levels are consecutive whole numbers.
  [[nodiscard]] bool is_whole() const { return is_whole_; }
  // Whether there are too many levels to visit each for every value, as in a 16-bit format.
  [[nodiscard]] bool is_dense() const { return levels_.size() > 256; }
  // Only for a format. A code may be negative.
  [[nodiscard]] float level_of(int code) const {
    return level_by_code_[static_cast<std::size_t>(code - first_code_)];
  }

  // Returns the distance between the levels on either side of u, or beyond the grid that of the last two.
  [[nodiscard]] float gap_at(float u) const;
  // A tie goes away from zero.
  [[nodiscard]] float nearest_level(float u) const;
  // Returns LSQ's 2 mean|x| / sqrt(Qp), or for a binary or ternary grid mean|x|, but at least `floor`.
  [[nodiscard]] float starting_step(double mean_magnitude, float floor = kStepFloor) const;
  // Returns LSQ's factor for the gradient of a step that this many values share.
  [[nodiscard]] double step_factor(Count values) const;
  // These return words such as "3 bits" and "At 3 bits", or "nf4" and "With nf4".
  [[nodiscard]] std::string description() const;
  [[nodiscard]] std::string opening() const { return (spec_.takes_bits() ? "At " : "With ") + description(); }
  // Returns words such as "3-bit" or "ternary".
  [[nodiscard]] std::string adjective() const;

 private:
  void take_levels(const math::Coding& coding);
  // Returns the place of the level below u, such that another follows it.
  [[nodiscard]] std::size_t place_below(float u) const;

  GridSpec spec_;
  int bits_;
  std::vector<float> levels_;
  bool is_whole_ = true;
  std::vector<float> level_by_code_;
  int first_code_ = 0;
};

}  // namespace quantscope
