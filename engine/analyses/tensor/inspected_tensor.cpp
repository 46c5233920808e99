#include "engine/analyses/tensor/inspected_tensor.h"

#include <fmt/core.h>

#include "engine/checkpoints/other_checkpoint.h"
#include "engine/checkpoints/selection.h"
#include "engine/core/error.h"
#include "engine/quantize/difference.h"
#include "engine/quantize/measure.h"

namespace quantscope {
namespace {

TensorView view_of(const TensorSource& source, std::size_t tensor, const Rules& rules) {
  const TensorInfo& info = source.catalog().tensors[tensor];
  if (!info.has_values())
    throw Error(fmt::format("tensor '{}' has nothing to inspect: {}", info.name, obstacle(info)));
  return {source, tensor, output_axis(source.catalog(), rules, info)};
}

}  // namespace

InspectedTensor::InspectedTensor(std::shared_ptr<const TensorSource> source, std::size_t tensor,
                                 const Rules& rules, Candidate candidate)
    : source_(std::move(source)), view_(view_of(*source_, tensor, rules)), candidate_(std::move(candidate)) {
  if (candidate_.other() == nullptr) {
    if (const std::string problem = format().obstacle(view_.columns()); !problem.empty())
      throw Error(fmt::format("{} cannot hold tensor '{}': {}", format().spec, view_.info().name, problem));
    return;
  }
  if (const std::string problem = candidate_.other()->obstacle(tensor, view_.info()); !problem.empty())
    throw Error(fmt::format("tensor '{}' cannot be compared: {}", view_.info().name, problem));
  other_ = candidate_.other()->view(tensor, view_.axis());
}

// Two threads may both compute the value. If one waited for the other, its own stop token could not cancel
// it.
template <class T, class Compute>
const T& InspectedTensor::remembered(std::optional<T>& slot, const Compute& compute) const {
  if (const std::scoped_lock lock(mutex_); slot) return *slot;
  T value = compute();
  const std::scoped_lock lock(mutex_);
  return slot ? *slot : slot.emplace(std::move(value));
}

const ErrorMetrics& InspectedTensor::metrics(Execution& execution) const {
  return remembered(metrics_, [&] {
    if (other_) {
      execution.expect(view_.size());
      return measure_difference(view_, *other_, execution);
    }
    execution.expect(view_.size() * passes_needed(view_, {{format()}}, execution.backend()));
    return measure(view_, {{format()}}, execution).front();
  });
}

const Quantizer& InspectedTensor::quantizer(Execution& execution) const {
  return remembered(quantizer_, [&] {
    execution.expect(view_.size() * (passes_needed(view_, {{format()}}, execution.backend()) - 1));
    return prepare_quantizers(view_, {{format()}}, execution).front();
  });
}

void InspectedTensor::stream(Execution& execution, const RoundTripVisitor& visit,
                             const RangeFilter& wanted) const {
  execution.expect(view_.size());
  if (other_) return stream_difference(view_, *other_, execution, visit, wanted);
  stream_round_trip(view_, &quantizer(execution), execution, visit, wanted);
}

}  // namespace quantscope
