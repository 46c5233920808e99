// `clip=mse`: the share of a block's extent under which its integers err least.
#pragma once

#include <span>

#include "engine/formats/sub_block_kernels.h"

namespace quantscope {

class ExtentSearch {
 public:
  using Errors = std::array<double, RoundingTrials::kCount>;

  ExtentSearch(const math::CodingArgs& coding, math::Extent extent);

  // Of some of the block's values, which are finite. Those of its parts add up.
  [[nodiscard]] Errors errors_of(std::span<const float> values, const SubBlockKernels& kernels) const;
  [[nodiscard]] math::Extent best(const Errors& errors) const;

 private:
  [[nodiscard]] math::Extent extent_of(std::size_t trial) const;

  math::Extent whole_;
  RoundingTrials trials_;
  RoundingTrials::Each steps_;
};

// For a block that is seen at once.
math::Extent least_error_extent(std::span<const float> values, const math::CodingArgs& coding,
                                const SubBlockKernels& kernels);

}  // namespace quantscope
