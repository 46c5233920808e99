#include "engine/quantize/extent_search.h"

#include <algorithm>

#include "engine/math/block_scale.h"

namespace quantscope {

ExtentSearch::ExtentSearch(const math::CodingArgs& coding, math::Extent extent)
    : whole_{std::min(extent.above, coding.clip), std::min(extent.below, coding.clip)} {
  const float top = math::largest_code(coding);
  for (std::size_t i = 0; i < RoundingTrials::kCount; ++i) {
    const math::BlockScale scale = math::dividing_scale(coding, extent_of(i), top);
    steps_[i] = scale.decode;
    trials_.multiplier[i] = math::reciprocal_or_zero(scale.encode);
    trials_.lowest[i] = coding.family == math::Family::affine ? -scale.zero : -top;
    trials_.highest[i] = top - scale.zero;
  }
}

// The fractions are squares, so that they lie 3 % apart near 1 and still reach down to 1/4096.
math::Extent ExtentSearch::extent_of(std::size_t trial) const {
  const float root = 1 - static_cast<float>(trial) / RoundingTrials::kCount;
  return {whole_.above * (root * root), whole_.below * (root * root)};
}

ExtentSearch::Errors ExtentSearch::errors_of(std::span<const float> values,
                                             const SubBlockKernels& kernels) const {
  constexpr std::size_t kLongestSum = 2048;
  Errors errors{};
  for (std::size_t first = 0; first < values.size(); first += kLongestSum) {
    RoundingTrials::Each sums;
    kernels.rounding_errors(values.subspan(first, std::min(kLongestSum, values.size() - first)), trials_,
                            sums);
    for (std::size_t i = 0; i < errors.size(); ++i)
      errors[i] += static_cast<double>(sums[i]) * steps_[i] * steps_[i];
  }
  return errors;
}

math::Extent ExtentSearch::best(const Errors& errors) const {
  std::size_t best = 0;
  for (std::size_t i = 1; i < errors.size(); ++i) {
    // A scale that has underflowed only seems to have no error.
    if (trials_.multiplier[i] > 0 && errors[i] < errors[best]) best = i;
  }
  return extent_of(best);
}

math::Extent least_error_extent(std::span<const float> values, const math::CodingArgs& coding,
                                const SubBlockKernels& kernels) {
  math::Extent extent;
  for (const float value : values) extent = {std::max(extent.above, value), std::max(extent.below, -value)};
  if (coding.family != math::Family::affine) extent = {std::max(extent.above, extent.below), 0};
  const ExtentSearch search(coding, extent);
  return search.best(search.errors_of(values, kernels));
}

}  // namespace quantscope
