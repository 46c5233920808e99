// The formats that a plan may choose from, and the rules and ties that it must obey.
#pragma once

#include "engine/checkpoints/runtimes/runtime.h"
#include "engine/quantize/recipe.h"

namespace quantscope {

// Fixes the treatment of the tensors that match a glob.
struct PlanRule {
  std::string pattern;
  Treatment treatment;  // its axis is not used

  // Parses `GLOB=SPEC`, `GLOB=keep` or `GLOB=ignore`, and throws for anything else.
  static PlanRule parse(const std::string& text);
  // Returns true if the glob matches the tensor's name, or the name of the stack that it is a slice of.
  [[nodiscard]] bool matches(const TensorInfo& tensor) const;
};

// All that limits a plan, apart from its budget.
struct PlanSettings {
  std::vector<Format> candidates;
  bool may_keep = false;              // whether a tensor that every candidate holds may still be kept
  bool obeys_llama_quantize = false;  // whether to keep the tensors that llama-quantize never quantizes
  std::vector<PlanRule> rules;        // the last match wins
  std::vector<std::string> ties;      // see tie_groups
  // If this is set, its limits hold, and sizes are those of its file.
  std::shared_ptr<const Runtime> runtime;
  Notices warnings;

  // Returns null if no rule matches.
  [[nodiscard]] const PlanRule* rule_for(const TensorInfo& tensor) const;
  // Returns whether a limit, other than the format's own, keeps the format from the tensor.
  [[nodiscard]] bool forbids(const Catalog& catalog, std::size_t tensor, const Format& format) const;

  // Returns the candidates, followed by the rules' formats that are not among them.
  [[nodiscard]] std::vector<Format> formats() const;
};

// Returns the names that --runtime accepts, beginning with `all`.
const std::vector<std::string>& plan_runtime_names();
std::string default_runtime(const Catalog& catalog);
// The candidates are the formats in `specs`, which may include `keep`. If there are no specs, they are the
// runtime's formats.
PlanSettings plan_settings(const Catalog& catalog, const std::string& runtime,
                           const std::vector<std::string>& specs);

// Returns the settings of a plan that may use all that the runtime loads.
PlanSettings runtime_settings(std::shared_ptr<const Runtime> runtime);

// Puts the settings under the runtime's limits, if the source is a model that we can write for it. With
// `has_own_formats`, the candidates stay. If they or the rules break those limits, it only adds a warning.
void apply_runtime(PlanSettings& settings, const std::string& runtime,
                   const std::shared_ptr<const TensorSource>& source, bool has_own_formats);

}  // namespace quantscope
