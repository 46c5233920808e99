// Made-up values, for checking and timing backends.
#pragma once

#include <vector>

#include "engine/core/tensor_source.h"

namespace quantscope {

// Returns heavy-tailed values with rounding ties and zeros. The extremes are NaN, infinity, and runs of huge
// and of tiny values.
std::vector<float> awkward_values(Count count, bool with_extremes);

// A source of one tensor, of any size and type, whose values repeat a pattern.
class RepeatingSource final : public TensorSource {
 public:
  RepeatingSource(const std::vector<float>& pattern, DType dtype, Shape shape);

  [[nodiscard]] const Catalog& catalog() const override { return catalog_; }
  void read(std::size_t tensor, Range values, void* out) const override;

 private:
  Catalog catalog_;
  std::vector<std::byte> pattern_;
};

}  // namespace quantscope
