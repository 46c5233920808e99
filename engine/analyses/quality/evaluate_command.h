// The command `evaluate`, and the Quality page.
#pragma once

#include "engine/analyses/quality/model_text.h"

namespace quantscope {

enum class GroupBy : std::uint8_t;

struct EvaluateOptions {
  static constexpr const char* kCommand = "evaluate";

  SourceSpec model{"sample-lm"};
  std::vector<Format> formats;
  std::vector<std::filesystem::path> plans;
  std::vector<SourceSpec> others;
  // These two apply to every candidate. Without any, they make one of their own.
  std::optional<Format> activations;
  std::optional<Format> kv;
  TextOptions text;
  CalibrationOptions calibration;
  std::optional<std::string> by;
  bool per_token = false;
  Rules rules;
  EngineOptions engine;

  OptionFields fields();
  // `by` must be set.
  [[nodiscard]] GroupBy group_by() const;
};

Result run_evaluate(const EvaluateOptions& options, Context& context);

// Returns a rough time for that, without opening any other file. Throws if the source cannot be run.
double evaluation_seconds(const EvaluateOptions& options, const std::shared_ptr<const TensorSource>& source);

}  // namespace quantscope
