// What a plan may choose from, and what it must obey.
#pragma once

#include "engine/core/tensor_source.h"
#include "engine/quantize/recipe.h"

namespace quantscope {

struct PlanRule {
  std::string pattern;
  Treatment treatment;  // but for the axis

  // From `GLOB=SPEC`, `GLOB=keep` or `GLOB=ignore`.
  static PlanRule parse(const std::string& text);
  // By its name, or that of its stack.
  [[nodiscard]] bool matches(const TensorInfo& tensor) const;
};

struct PlanSettings {
  std::vector<Format> candidates;
  bool may_keep = false;              // even a tensor that every candidate holds
  bool obeys_llama_quantize = false;  // keeps what that program never quantizes
  std::vector<PlanRule> rules;        // the last match wins
  std::vector<std::string> ties;      // see tie_groups

  // The candidates, and then the rules' formats that are not among them.
  [[nodiscard]] std::vector<Format> formats() const;
};

// `all` first.
const std::vector<std::string>& runtime_names();
std::string default_runtime(const Catalog& catalog);
// The runtime's formats, or else those of the specs, among which `keep` may be.
PlanSettings plan_settings(const Catalog& catalog, const std::string& runtime,
                           const std::vector<std::string>& specs);

}  // namespace quantscope
