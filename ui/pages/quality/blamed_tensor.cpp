#include "ui/pages/quality/blamed_tensor.h"

#include <algorithm>
#include <cmath>

#include "engine/analyses/quality/evaluate_command.h"
#include "engine/checkpoints/plan_file.h"

namespace quantscope::ui {
namespace {

std::size_t tensor_with_lowest_sqnr(const Services& services, const std::vector<std::size_t>& tensors) {
  std::pair lowest(HUGE_VAL, tensors.front());
  const ModelResult& errors = services.model.result();
  const std::optional<std::size_t> format = services.workspace.current_format_in(errors.candidates);
  for (const auto& tensor : errors.tensors) {
    if (format && std::ranges::count(tensors, tensor->selected.index) > 0)
      lowest =
          std::min(lowest, {tensor->counted_sqnr_db(*format).value_or(HUGE_VAL), tensor->selected.index});
  }
  return lowest.second;
}

}  // namespace

std::optional<std::size_t> turn_to_blamed_tensor(Services& services, const Invocation& command,
                                                 std::size_t candidate, GroupBy by,
                                                 const std::function<bool(const NamedGroup&)>& is_wanted) {
  Workspace& workspace = services.workspace;
  const LanguageModel model = load_language_model(workspace.source(), 1);
  const auto groups = group_matrices(model, by);
  const auto group = std::ranges::find_if(groups, is_wanted);
  if (group == groups.end()) return std::nullopt;
  // The candidates are the formats, then the plans, and then the other checkpoints.
  const auto options = options_from<EvaluateOptions>(command.arguments);
  if (candidate < options.formats.size()) workspace.add_format(options.formats[candidate]);
  const std::size_t tensor = tensor_with_lowest_sqnr(services, group->tensors);
  const std::size_t plan = candidate - options.formats.size();
  const std::size_t other = plan - options.plans.size();
  if (plan < options.plans.size()) {
    if (const auto format = read_plan(options.plans[plan], model.catalog()).weights[tensor].format)
      workspace.add_format(*format);
  }
  if (other < options.others.size()) workspace.compare_with(options.others[other].text);
  return tensor;
}

}  // namespace quantscope::ui
