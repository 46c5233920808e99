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
                                                 const std::string& candidate, GroupBy by,
                                                 const std::function<bool(const NamedGroup&)>& is_wanted) {
  Workspace& workspace = services.workspace;
  const LanguageModel model = load_language_model(workspace.source(), 1);
  const auto groups = group_matrices(model, by);
  const auto group = std::ranges::find_if(groups, is_wanted);
  if (group == groups.end()) return std::nullopt;
  const auto options = options_from<EvaluateOptions>(command.arguments);
  const auto is_candidate = [&](const std::string& typed) {
    return candidate == typed || std::ranges::any_of(method_names(), [&](const std::string& method) {
             return candidate == with_method(typed, method_named(method));
           });
  };
  for (const Format& format : options.formats) {
    if (is_candidate(format.spec)) workspace.add_format(format);
  }
  const std::size_t tensor = tensor_with_lowest_sqnr(services, group->tensors);
  const auto turn_to = [&](const Recipe& recipe) {
    if (const auto& format = recipe.weights[tensor].format) workspace.add_format(*format);
  };
  for (const std::filesystem::path& plan : options.plans) {
    if (is_candidate(plan.string())) turn_to(read_plan(plan, model.catalog()));
  }
  for (const std::string& name : options.mixtures) {
    if (is_candidate(name))
      turn_to(ruled_mixture(model, nullptr, name, options.chosen_methods().front(), options.rules));
  }
  for (const SourceSpec& other : options.others) {
    if (candidate == other.text) workspace.compare_with(other.text);
  }
  return tensor;
}

}  // namespace quantscope::ui
