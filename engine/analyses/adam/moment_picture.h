// Histograms of the magnitudes of exact moments, with the levels at which each optimizer could store them.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "engine/formats/optimizers.h"

namespace quantscope {

// The data of the Moments chart for one tensor.
struct MomentPicture {
  static constexpr double kBinsPerDecade = 5;

  struct Bin {
    double magnitude;  // the bin's centre on a logarithmic axis
    Count count;
  };
  struct OfMoment {
    std::vector<Bin> bins;  // of the moments that are not zero
    Count zeros = 0;
    // The magnitudes that each optimizer can store, in ascending order and without zero. A codec with blocks
    // is shown at the median absmax of its blocks.
    std::vector<std::vector<float>> levels;
    std::vector<float> finest_steps;  // each optimizer's smallest gap between levels, counting zero
  };

  std::vector<Optimizer> optimizers;  // only those that store this tensor in 8 bits or fewer
  std::array<OfMoment, 2> moments;    // m, then v
};

// Builds a MomentPicture from the finite moments of one tensor, which must be added in order. Its memory does
// not grow with the tensor.
class MomentSurvey {
 public:
  MomentSurvey(const std::vector<Optimizer>& optimizers, const std::string& name, Count elements);

  void add(std::span<const math::Moments> moments);
  [[nodiscard]] MomentPicture picture() const;

 private:
  // Counts of magnitudes, indexed by the top bits of their float32 representation.
  using Tally = std::vector<Count>;
  struct Blocks {
    math::StateCoding coding;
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
