// Measures the gradients that each estimator gives on real weights.
#pragma once

#include <memory>
#include <variant>

#include "engine/backends/execution.h"
#include "engine/checkpoints/selection.h"
#include "engine/core/notice.h"
#include "engine/formats/estimators.h"
#include "engine/results/table.h"

namespace quantscope {

// Standard normal values, independent of a generated source with the same seed.
struct RandomUpstream {
  std::uint64_t seed = 0;
};
// The upstream gradient: a constant, random values, or a source's tensor of the same name. The name is
// ignored if one tensor is probed and that source has only one.
using Upstream = std::variant<double, RandomUpstream, std::shared_ptr<const TensorSource>>;

// The sums of one tensor, over the `finite` positions where both the value and its gradient are finite.
struct TensorProbe {
  const TensorInfo* info = nullptr;
  bool kept = false;
  std::optional<float> step;  // the mean, if each row has its own. A format has none
  Count finite = 0;
  Count rows = 1;                     // that have steps of their own
  std::string obstacle;               // why the format cannot hold it
  std::vector<math::ProbeSums> sums;  // one for each estimator, or none if the values cannot be read
};

struct ProbeResult;

// Says which tensors to probe, and with which estimators.
struct ProbeRequest {
  Estimators estimators;
  SteSettings settings;
  Upstream upstream = 1.0;
  Rules rules;
  std::optional<std::size_t> tensor;  // a catalog index; if set, the rules do not select
  // Called after each tensor with the result so far, never from two threads at once.
  std::function<void(const ProbeResult&)> on_tensor;
  std::uint64_t seed = 0;  // of stochastic rounding
};

// The metrics of one estimator, which docs/gradients.md defines. A metric is empty where it is undefined.
struct ProbeMetrics {
  std::optional<double> dead_share;
  std::optional<double> clipped_share;
  std::optional<double> norm_ratio;
  std::optional<double> cosine;
  std::optional<double> step_gradient;
  bool is_finite = true;  // A formula may give NaN or infinity.
};

// The probes of all selected tensors. It is partial until `is_complete` is set.
struct ProbeResult {
  std::shared_ptr<const TensorSource> source;
  Estimators estimators;
  Grid grid;
  std::vector<TensorProbe> tensors;
  bool is_complete = false;
  Notices notes;
  std::string backend;

  [[nodiscard]] ProbeMetrics metrics(const TensorProbe& tensor, std::size_t estimator) const;
  // Returns the metrics over all tensors that are not kept. They have no step gradient, because each tensor
  // has its own step.
  [[nodiscard]] ProbeMetrics total(std::size_t estimator) const;
  [[nodiscard]] Count counted_values() const;
};

ProbeResult probe_source(const std::shared_ptr<const TensorSource>& source, const ProbeRequest& options,
                         Execution& execution);

Table probe_table(const ProbeResult& result);
Table probe_summary_table(const ProbeResult& result);
std::string probe_finding(const ProbeResult& result);

}  // namespace quantscope
