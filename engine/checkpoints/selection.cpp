#include "engine/checkpoints/selection.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/error.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

bool matches_any(const std::vector<std::string>& patterns, const TensorInfo& tensor) {
  return std::any_of(patterns.begin(), patterns.end(),
                     [&](const auto& p) { return glob_matches(p, tensor.name); });
}

const AxisRule* last_match(const std::vector<AxisRule>& rules, const TensorInfo& tensor) {
  const auto rule = std::find_if(rules.rbegin(), rules.rend(),
                                 [&](const AxisRule& r) { return glob_matches(r.pattern, tensor.name); });
  return rule != rules.rend() ? &*rule : nullptr;
}

bool is_weight_matrix(const TensorInfo& tensor) {
  return tensor.shape.size() >= 2 && tensor.elements > 0 && tensor.content != TensorInfo::Content::not_floats;
}

std::vector<std::string> rules_that_match_nothing(const Catalog& catalog, const Rules& rules) {
  std::vector<std::string> idle;
  const auto check = [&](const char* kind, const std::string& pattern) {
    const auto matches = [&](const TensorInfo& tensor) { return glob_matches(pattern, tensor.name); };
    if (std::none_of(catalog.tensors.begin(), catalog.tensors.end(), matches)) {
      idle.push_back(fmt::format("{} rule '{}' matches no tensor", kind, pattern));
    }
  };
  for (const std::string& pattern : rules.include) check("include", pattern);
  for (const std::string& pattern : rules.exclude) check("exclude", pattern);
  for (const std::string& pattern : rules.keep) check("keep", pattern);
  for (const AxisRule& rule : rules.axes) check("axis", rule.pattern);
  return idle;
}

}  // namespace

Selection select_tensors(const Catalog& catalog, const Rules& rules) {
  const bool has_matrices = std::any_of(catalog.tensors.begin(), catalog.tensors.end(), is_weight_matrix);
  Selection selection;
  for (std::size_t i = 0; i < catalog.tensors.size(); ++i) {
    const TensorInfo& tensor = catalog.tensors[i];
    if (is_excluded_by_user(rules, tensor) || is_excluded_by_preset(catalog, rules, tensor)) continue;
    const bool kept = matches_any(rules.keep, tensor) || tensor.content == TensorInfo::Content::not_floats ||
                      (has_matrices && tensor.shape.size() < 2);
    selection.tensors.push_back({i, output_axis(catalog, rules, tensor), kept});
  }

  const std::vector<std::string> idle = rules_that_match_nothing(catalog, rules);
  if (selection.tensors.empty() && !catalog.tensors.empty()) {
    throw Error(fmt::format("{}: {}", catalog.label,
                            idle.empty() ? "the rules exclude every tensor" : join(idle, "; ")));
  }
  if (rules.use_presets && !catalog.preset.empty())
    selection.notes.emplace_back(catalog.preset.description());
  for (const std::string& rule : idle) selection.notes.emplace_back("The " + rule + ".");
  return selection;
}

Selection select_one_or_by_rules(const Catalog& catalog, std::optional<std::size_t> tensor,
                                 const Rules& rules) {
  return tensor ? Selection{{{*tensor}}} : select_tensors(catalog, rules);
}

int output_axis(const Catalog& catalog, const Rules& rules, const TensorInfo& tensor) {
  const auto rank = static_cast<int>(tensor.shape.size());
  if (rank < 2 || !tensor.has_values()) return 0;
  const AxisRule* rule = last_match(rules.axes, tensor);
  if (rule == nullptr && rules.use_presets) rule = last_match(catalog.preset.axes, tensor);
  if (rule == nullptr) return 0;
  if (rule->axis >= rank || rule->axis < -rank) {
    throw Error(fmt::format("axis rule '{}': tensor '{}' ({}) has no axis {}", rule->text(), tensor.name,
                            shape_text(tensor.shape), rule->axis));
  }
  return (rule->axis + rank) % rank;
}

bool is_excluded_by_user(const Rules& rules, const TensorInfo& tensor) {
  return matches_any(rules.exclude, tensor) ||
         (!rules.include.empty() && !matches_any(rules.include, tensor));
}

bool is_excluded_by_preset(const Catalog& catalog, const Rules& rules, const TensorInfo& tensor) {
  return rules.use_presets && matches_any(catalog.preset.exclude, tensor) &&
         !matches_any(rules.include, tensor);
}

}  // namespace quantscope
