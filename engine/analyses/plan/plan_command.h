// The command `plan`, and the Plan page.
#pragma once

#include "engine/analyses/export/deployment.h"
#include "engine/analyses/plan/planner.h"

namespace quantscope {

void parse_value(const OptionField& field, const std::string& text, PlanRule& value);
std::string value_text(const PlanRule& value);

struct PlanOptions {
  static constexpr const char* kCommand = "plan";
  SourceSpec source;
  Count seed = 0;
  // The budget is one of these two. The size is in bytes.
  std::optional<double> bits;
  std::optional<Count> size;
  std::optional<std::string> runtime;
  Words formats;  // Specs, or `keep`. They take the place of the runtime's formats.
  std::optional<ImportanceSpec> importance;
  MethodOptions method;
  bool refine = false;
  std::vector<PlanRule> fixed;
  Words ties;
  std::optional<std::filesystem::path> output;
  Rules rules;
  EngineOptions engine;

  OptionFields fields();
  // The first leaves out the runtime's limits. The second may read a tokenizer for them, which takes a
  // moment.
  [[nodiscard]] PlanSettings plain_settings(const Catalog& catalog) const;
  [[nodiscard]] PlanSettings settings(const std::shared_ptr<const TensorSource>& model) const;
  // In bytes. Without bits or a size, it is the planner's usual budget.
  [[nodiscard]] Count budget(const Planner& planner) const;
};

OptionField refine_field(bool& refine);

// Measures what a plan needs. A budget or a rule that cannot hold is refused before the wait. `on_stage` is
// that of GridRequest.
ErrorGrid measure_for_plan(const PlanOptions& options, const PlanSettings& settings, Context& context,
                           const std::function<void(const ErrorGrid&)>& on_stage = {});

Result run_plan(const PlanOptions& options, Context& context);

// Its last step, for callers that keep the measurements. The figures are made apart.
Result plan_result(const Plan& plan, PlanOptions options);

}  // namespace quantscope
