// Implements `clip=mse`. It tries 64 fractions of a block's extent, and picks the one under which integer
// codes have the least squared error.
#pragma once

#include <span>

#include "engine/formats/sub_block_kernels.h"

namespace quantscope {

class ExtentSearch {
 public:
  using Errors = std::array<double, RoundingTrials::kCount>;

  ExtentSearch(const math::CodingArgs& coding, math::Extent extent);

  // Returns each trial's squared error over these values, which must be finite. For a long block, call it on
  // each part and add the results.
  [[nodiscard]] Errors errors_of(std::span<const float> values, const SubBlockKernels& kernels) const;
  [[nodiscard]] math::Extent best(const Errors& errors) const;

 private:
  [[nodiscard]] math::Extent extent_of(std::size_t trial) const;

  math::Extent whole_;
  RoundingTrials trials_;
  RoundingTrials::Each steps_;
};

// Runs the whole search for a block whose values are all at hand.
math::Extent least_error_extent(std::span<const float> values, const math::CodingArgs& coding,
                                const SubBlockKernels& kernels);

}  // namespace quantscope
