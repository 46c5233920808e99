// Counts of a tensor's values, of its errors and of its codes.
#pragma once

#include "engine/analyses/tensor/inspected_tensor.h"
#include "engine/core/interval.h"
#include "engine/results/table.h"

namespace quantscope {

// Counts in bins of equal width. edge(bin) is a bin's lower edge.
struct Histogram {
  Interval range;
  std::vector<Count> counts;
  Count finite = 0;           // all the finite values of the tensor, including those outside the range
  std::vector<float> levels;  // the format's levels in the block with the median absmax, if asked for

  [[nodiscard]] double edge(std::size_t bin) const;
};

// Counts the values in `range`, or all finite values if there is none. Throws if the range is empty.
Histogram value_histogram(const TensorView& view, std::optional<Interval> range, Execution& execution);
// Does the same, and also finds the format's levels.
Histogram value_histogram(const InspectedTensor& tensor, std::optional<Interval> range, Execution& execution);
// Counts the values in a range slightly wider than the format's levels.
Histogram histogram_around_levels(const InspectedTensor& tensor, Execution& execution);
// Counts the restored values minus the originals, in `range` or else over all of them.
Histogram error_histogram(const InspectedTensor& tensor, std::optional<Interval> range, Execution& execution);
Table histogram_table(const Histogram& histogram);

// How many of the finite values take one code, and their share from 0 to 1.
struct CodeUse {
  CodeLevel code;
  Count count = 0;
  double share = 0;
};

// The tensor's candidate must be a format whose codes have at most 8 bits.
std::vector<CodeUse> code_use(const InspectedTensor& tensor, Execution& execution);
Table code_table(const std::vector<CodeUse>& codes);

}  // namespace quantscope
