#pragma once

#include "engine/analyses/tensor/heat_map.h"
#include "engine/analyses/tensor/inspect_command.h"
#include "ui/state/engine_call.h"

namespace quantscope::ui {

// All that has been computed of one tensor under one candidate. Jobs take copies of what they need.
struct TensorResults {
  std::shared_ptr<const InspectedTensor> tensor;
  InspectOptions options;                     // The view and its range are still to be set.
  std::map<std::string, SharedResult> views;  // Each is of its whole range.
  std::shared_ptr<const TensorMap> overview;
  QString summary;

  // Returns null until the largest values, and with them the finding, are known.
  [[nodiscard]] const Result* largest() const {
    return views.contains("largest") ? views.at("largest").get() : nullptr;
  }
  [[nodiscard]] CommandCall call_for(const std::string& view, std::optional<Span> range = {}) const {
    InspectOptions asked = options;
    asked.view = view;
    if (range) std::tie(asked.from, asked.to) = std::pair(range->low, range->high);
    return [asked, inspected = tensor](Context& context) { return inspect_view(*inspected, asked, context); };
  }
};

// Returns the options for the selected tensor under the current candidate. A tensor must be selected.
inline InspectOptions inspect_options(const Workspace& workspace) {
  InspectOptions options{
      .source = {workspace.source_spec()},
      .tensor = workspace.tensor_name(),
      .compare = workspace.compared_spec(),
      .rules = {.axes = workspace.rules().axes, .use_presets = workspace.rules().use_presets},
      .engine = workspace.engine()};
  if (!options.compare) options.format = workspace.formats()[workspace.current_format()];
  return options;
}

// Between results of the same tensor the zoom is kept, so that formats can be compared.
inline bool have_same_values(const std::shared_ptr<TensorResults>& a,
                             const std::shared_ptr<TensorResults>& b) {
  return a && b && &a->tensor->view().info() == &b->tensor->view().info() &&
         a->tensor->view().axis() == b->tensor->view().axis();
}

// A panel that has waited this long stops showing the previous tensor.
constexpr int kPatienceMilliseconds = 250;

}  // namespace quantscope::ui
