// The commands `list`, `analyze` and `compare`, and the Model page.
#pragma once

#include "engine/analyses/context.h"
#include "engine/analyses/model/summary.h"
#include "engine/formats/registry.h"

namespace quantscope {

struct ListOptions {
  static constexpr const char* kCommand = "list";
  SourceSpec source;
  Count seed = 0;
  Rules rules;

  OptionFields fields();
};

// What `analyze` and `compare` share.
struct ModelOptions {
  bool summary = false;
  std::optional<std::string> group_by;
  std::optional<ImportanceSpec> importance;
  Rules rules;
  EngineOptions engine;

  OptionFields fields();
  // Returns nothing when the table has a row for each tensor.
  [[nodiscard]] std::optional<Grouping> grouping() const;
};

struct AnalysisOptions : ModelOptions {
  static constexpr const char* kCommand = "analyze";
  SourceSpec source;
  Count seed = 0;
  std::vector<Format> formats = parse_formats(default_format_specs());

  OptionFields fields();
};

struct CompareOptions : ModelOptions {
  static constexpr const char* kCommand = "compare";
  SourceSpec original;
  std::optional<SourceSpec> other;
  Count seed = 0;
  bool settings = false;

  OptionFields fields();
};

Result run_list(const ListOptions& options, Context& context);
Result run_analyze(const AnalysisOptions& options, Context& context);
Result run_compare(const CompareOptions& options, Context& context);

// The two halves of the last two, for callers that keep the measurements. The context's source must be open.
ModelResult measure_model(const ModelOptions& options, std::vector<Candidate> candidates, Context& context,
                          const std::function<void(const ModelResult& so_far)>& on_tensor = {});
Result model_report(const ModelResult& model, const Invocation& command, std::optional<Grouping> grouping,
                    const Context& context);
// Puts the table of the settings that differ first in the result of a comparison.
void lead_with_settings(Result& result, const OtherCheckpoint& other, const Invocation& command);

}  // namespace quantscope
