#include "engine/checkpoints/selection.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/checkpoints/coverage.h"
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

// Says what the selection leaves out, so that its totals are not taken for the whole file's.
Notices account_of(const Catalog& catalog, const Rules& rules, const std::vector<SelectedTensor>& selected) {
  Coverage chosen;
  Count state = 0;
  std::vector<std::string> unread;
  for (const TensorInfo& tensor : catalog.tensors) {
    if (tensor.is_parameter()) chosen.add(tensor, is_excluded_by_user(rules, tensor) ? "excluded" : "");
    if (tensor.kind() == TensorKind::optimizer) ++state;
  }
  bool counts_state = false;
  for (const SelectedTensor& each : selected) {
    const TensorInfo& tensor = catalog.tensors[each.index];
    counts_state = counts_state || (each.counts && tensor.kind() == TensorKind::optimizer);
    if (tensor.kind() == TensorKind::unread && tensor.elements > 0) unread.push_back(tensor.name);
  }
  Notices notes;
  if (counts_state) {
    notes.emplace_back(
        "The rules select only optimizer state, so the totals are of that, and not of weights.");
  } else if (state > 0) {
    notes.emplace_back(
        fmt::format("Left out {} of optimizer state, which is analysed only if an include rule "
                    "names it, and never counts as weights.",
                    counted(state, "tensor")));
  }
  if (chosen.left_out() > 0 && !counts_state)
    notes.emplace_back("The rules select " + percent(chosen.share().value_or(0)) + " of the weights.");
  if (!unread.empty() && catalog.lack_of_weights.empty())
    notes.emplace_back("These weights could not be read: " + some_of(unread) + ".");
  return notes;
}

// Decides what counts and what is kept, which depends on what else is there.
void settle_totals(const Catalog& catalog, const Rules& rules, std::vector<SelectedTensor>& selected) {
  const bool has_weights = std::ranges::any_of(
      selected, [&](const SelectedTensor& each) { return catalog.tensors[each.index].is_parameter(); });
  const auto counts = [&](const TensorInfo& tensor) {
    return has_weights || rules.include.empty()
               ? tensor.is_parameter()
               : tensor.kind() == TensorKind::optimizer || tensor.has_values();
  };
  const bool has_matrices = std::ranges::any_of(catalog.tensors, [&](const TensorInfo& tensor) {
    return tensor.shape.size() >= 2 && tensor.elements > 0 && counts(tensor);
  });
  for (SelectedTensor& each : selected) {
    const TensorInfo& tensor = catalog.tensors[each.index];
    each.counts = counts(tensor);
    each.kept = !each.counts || matches_any(rules.keep, tensor) ||
                tensor.content == TensorInfo::Content::not_floats ||
                (has_matrices && tensor.shape.size() < 2 &&
                 (tensor.content == TensorInfo::Content::floats || !catalog.lack_of_weights.empty()));
  }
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
  Selection selection;
  bool is_any_left = false;
  for (std::size_t i = 0; i < catalog.tensors.size(); ++i) {
    const TensorInfo& tensor = catalog.tensors[i];
    if (is_excluded_by_user(rules, tensor) || is_excluded_by_preset(catalog, rules, tensor)) continue;
    is_any_left = true;
    if (rules.include.empty() && (tensor.kind() == TensorKind::optimizer || tensor.is_tied_copy())) continue;
    selection.tensors.push_back({i, output_axis(catalog, rules, tensor)});
  }
  settle_totals(catalog, rules, selection.tensors);

  const std::vector<std::string> idle = rules_that_match_nothing(catalog, rules);
  if (!is_any_left && !catalog.tensors.empty()) {
    throw Error(fmt::format("{}: {}", catalog.label,
                            idle.empty() ? "the rules exclude every tensor" : join(idle, "; ")));
  }
  if (rules.use_presets && !catalog.preset.empty())
    selection.notes.emplace_back(catalog.preset.description());
  for (const std::string& rule : idle) selection.notes.emplace_back("The " + rule + ".");
  append(selection.notes, account_of(catalog, rules, selection.tensors));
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
