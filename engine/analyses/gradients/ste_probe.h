// What each estimator hands back on real weights.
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
// A constant, random values, or a source's tensor of the same name (of any name, where each side has but
// one).
using Upstream = std::variant<double, RandomUpstream, std::shared_ptr<const TensorSource>>;

struct TensorProbe {
  const TensorInfo* info = nullptr;
  bool kept = false;
  float step = 0;
  Count finite = 0;
  std::vector<math::ProbeSums> sums;  // for each estimator; none where the tensor has an obstacle
};

struct ProbeResult;

struct ProbeRequest {
  Estimators estimators;
  SteSettings settings;
  Upstream upstream = 1.0;
  Rules rules;
  std::optional<std::size_t> tensor;  // this one alone, whatever the rules
  // Called after each tensor with the result so far, never from two threads at once.
  std::function<void(const ProbeResult&)> on_tensor;
};

// Empty where it is not defined.
struct ProbeMetrics {
  std::optional<double> dead_share;
  std::optional<double> clipped_share;
  std::optional<double> norm_ratio;
  std::optional<double> cosine;
  std::optional<double> step_gradient;
};

struct ProbeResult {
  std::shared_ptr<const TensorSource> source;
  Estimators estimators;
  int bits = 0;
  std::vector<TensorProbe> tensors;
  bool is_complete = false;
  Notices notes;
  std::string backend;

  [[nodiscard]] ProbeMetrics metrics(const TensorProbe& tensor, std::size_t estimator) const;
  // Over the tensors that are not kept. Each has its own step, so there is no step gradient.
  [[nodiscard]] ProbeMetrics total(std::size_t estimator) const;
  [[nodiscard]] Count counted_values() const;
};

ProbeResult probe_source(const std::shared_ptr<const TensorSource>& source, const ProbeRequest& options,
                         Execution& execution);

Table probe_table(const ProbeResult& result);
Table probe_summary_table(const ProbeResult& result);
std::string probe_finding(const ProbeResult& result);

}  // namespace quantscope
