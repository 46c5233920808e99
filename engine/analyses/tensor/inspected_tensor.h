// The subject of `inspect` and of the Tensor page.
#pragma once

#include <mutex>

#include "engine/analyses/model/candidate.h"
#include "engine/quantize/error_metrics.h"
#include "engine/quantize/round_trip.h"

namespace quantscope {

// One tensor with one candidate. It caches the metrics and the quantizer, which its views share. Several
// threads may use it at once.
class InspectedTensor {
 public:
  // `tensor` is a catalog index. Throws if the tensor has no values, or if the candidate cannot be applied to
  // it.
  InspectedTensor(std::shared_ptr<const TensorSource> source, std::size_t tensor, const Rules& rules,
                  Candidate candidate);
  // The same tensor with another candidate.
  InspectedTensor(const InspectedTensor& same, const Rules& rules, Candidate candidate)
      : InspectedTensor(same.source_, same.catalog().index_of(same.view().info().name), rules,
                        std::move(candidate)) {}

  [[nodiscard]] const TensorView& view() const { return view_; }
  [[nodiscard]] const Catalog& catalog() const { return source_->catalog(); }
  [[nodiscard]] const Candidate& candidate() const { return candidate_; }
  // The candidate must be a format, here and in quantizer().
  [[nodiscard]] const Format& format() const { return *candidate_.format(); }

  // Whether it is a matrix whose output channels are its stored columns. Its maps are drawn as it is stored.
  [[nodiscard]] bool is_transposed() const { return view_.info().shape.size() == 2 && view_.axis() == 1; }

  // These two are computed on first use.
  const ErrorMetrics& metrics(Execution& execution) const;
  const Quantizer& quantizer(Execution& execution) const;

  // Makes one pass over the values, and gives `visit` each run with its restored values and a format's codes.
  void stream(Execution& execution, const RoundTripVisitor& visit, const RangeFilter& wanted = {}) const;

 private:
  template <class T, class Compute>
  const T& remembered(std::optional<T>& slot, const Compute& compute) const;

  std::shared_ptr<const TensorSource> source_;
  TensorView view_;
  Candidate candidate_;
  std::optional<TensorView> other_;  // the other checkpoint's tensor, in a comparison
  mutable std::mutex mutex_;
  mutable std::optional<ErrorMetrics> metrics_;
  mutable std::optional<Quantizer> quantizer_;
};

}  // namespace quantscope
