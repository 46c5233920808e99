// The account of how much of a model a figure rests on. Totals, findings, plans and comparisons all use it.
#pragma once

#include <optional>
#include <string>

#include "engine/core/tensor_source.h"

namespace quantscope {

// Counts values, not tensors. It points into the catalog of the tensors that were added.
class Coverage {
 public:
  // Adds a weight that the figure rests on, or one that it leaves out for the reason given.
  void add(const TensorInfo& weight, const std::string& obstacle = {});
  // Adds a weight that nobody means to quantize, such as a bias. It is left out of the share.
  void add_kept(const TensorInfo& weight) { kept_ += weight.elements; }

  [[nodiscard]] Count weights() const { return weights_ + kept_; }
  [[nodiscard]] Count left_out() const { return left_out_; }
  // Returns nothing if every weight is kept.
  [[nodiscard]] std::optional<double> share() const;
  // Returns whether under 99 % of the weights are covered. That is assumed if the size of any is unknown.
  [[nodiscard]] bool is_partial() const;
  // Says how much is left out and why, or returns an empty string if nothing is.
  [[nodiscard]] std::string statement() const;

 private:
  Count weights_ = 0;  // without those that are kept
  Count kept_ = 0;
  Count left_out_ = 0;
  Count tensors_left_out_ = 0;
  bool has_unknown_sizes_ = false;
  const TensorInfo* largest_left_out_ = nullptr;
  std::string its_obstacle_;
};

// If much of the source is stored in under 16 bits a weight, returns a sentence that says what that means for
// the errors of further formats.
Notices requantization_notices(const Catalog& catalog);

// Returns the sentences with which a finding must begin, each followed by a space. They say that the source
// is only a part of a model, or that the coverage is partial. For a whole model there are none.
std::string coverage_preface(const Catalog& catalog, const Coverage& coverage);

}  // namespace quantscope
