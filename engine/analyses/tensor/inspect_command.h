// The command `inspect`, and the Tensor page.
#pragma once

#include "engine/analyses/context.h"
#include "engine/analyses/tensor/inspected_tensor.h"

namespace quantscope {

// `histogram` comes first.
const Words& view_names();
// False where the candidate has nothing of what the view shows.
bool has_view(const Candidate& candidate, const std::string& view);

struct InspectOptions {
  static constexpr const char* kCommand = "inspect";
  SourceSpec source;
  Count seed = 0;
  std::optional<std::string> tensor;
  std::string view = view_names().front();
  std::optional<Format> format;
  std::optional<SourceSpec> compare;
  std::optional<Format> overlay;
  // The range of a histogram.
  std::optional<double> from;
  std::optional<double> to;
  Rules rules;
  EngineOptions engine;

  OptionFields fields();
};

// With figures, it gives every view and both maps.
Result run_inspect(const InspectOptions& options, Context& context);

// Its steps, for callers that show one view at a time. Opening reads no values.
std::shared_ptr<const InspectedTensor> open_tensor(const InspectOptions& options, Context& context);
// The table and the figure are named after the view. The view `largest` has no figure, but the tensor's
// finding.
Result inspect_view(const InspectedTensor& tensor, const InspectOptions& options, Context& context);

}  // namespace quantscope
