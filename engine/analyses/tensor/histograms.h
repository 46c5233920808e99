// Counts of a tensor's values, of its errors and of its codes.
#pragma once

#include "engine/analyses/tensor/inspected_tensor.h"
#include "engine/core/interval.h"
#include "engine/results/table.h"

namespace quantscope {

struct Histogram {
  Interval range;
  std::vector<Count> counts;
  Count finite = 0;           // in the whole tensor, within the range or not
  std::vector<float> levels;  // of values only: those of the block with the median absmax

  [[nodiscard]] double edge(std::size_t bin) const;
};

// Without a range, it spans every value.
Histogram value_histogram(const TensorView& view, std::optional<Interval> range, Execution& execution);
// The same, with the format's levels.
Histogram value_histogram(const InspectedTensor& tensor, std::optional<Interval> range, Execution& execution);
// The same, over a little more than the levels span.
Histogram histogram_around_levels(const InspectedTensor& tensor, Execution& execution);
Histogram error_histogram(const InspectedTensor& tensor, std::optional<Interval> range, Execution& execution);
Table histogram_table(const Histogram& histogram);

struct CodeUse {
  CodeLevel code;
  Count count = 0;
  double share = 0;
};

std::vector<CodeUse> code_use(const InspectedTensor& tensor, Execution& execution);
Table code_table(const std::vector<CodeUse>& codes);

}  // namespace quantscope
