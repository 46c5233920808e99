// The magnitudes of true moments beside the levels that each codec has for them.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "engine/formats/optimizers.h"

namespace quantscope {

struct MomentPicture {
  static constexpr double kBinsPerDecade = 5;

  struct Bin {
    double magnitude;  // at its middle, on a logarithmic axis
    Count count;
  };
  struct OfMoment {
    std::vector<Bin> bins;  // of those that are not zero
    Count zeros = 0;
    // For each optimizer, rising and without zero. With blocks, they are those of the block with the median
    // absmax.
    std::vector<std::vector<float>> levels;
    std::vector<float> finest_steps;  // between any two levels, zero included
  };

  std::vector<Optimizer> optimizers;
  std::array<OfMoment, 2> moments;  // m, then v
};

// Takes a tensor's finite moments in order, in memory that does not grow with it.
class MomentSurvey {
 public:
  MomentSurvey(const std::vector<Optimizer>& optimizers, Count elements);

  void add(std::span<const math::Moments> moments);
  [[nodiscard]] MomentPicture picture() const;

 private:
  // By the top bits of a magnitude.
  using Tally = std::vector<Count>;
  struct Blocks {
    MomentCodec codec;  // of m; that of v has the same scaling and block
    math::Moments open_absmax{};
    std::array<Tally, 2> absmax;
  };

  std::vector<Optimizer> optimizers_;
  Count elements_;
  Count seen_ = 0;
  std::array<Tally, 2> values_;
  std::array<Count, 2> zeros_{};
  math::MomentRanges ranges_;
  std::vector<Blocks> blocks_;
};

}  // namespace quantscope
