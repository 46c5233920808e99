// The command `evaluate`, and the Quality page.
#pragma once

#include "engine/analyses/export/deployment.h"

namespace quantscope {

enum class GroupBy : std::uint8_t;

struct EvaluateOptions {
  static constexpr const char* kCommand = "evaluate";

  SourceSpec model{"sample-lm"};
  std::vector<Format> formats;
  std::vector<std::filesystem::path> plans;
  Words mixtures;
  std::vector<SourceSpec> others;
  // These two apply to formats, plans and mixtures. Each of those is tried with each method.
  std::optional<std::string> runtime;
  Words methods;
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
  // Returns at least one. Throws if one of them lacks its calibration text.
  [[nodiscard]] std::vector<Method> chosen_methods() const;
  // `by` must be set.
  [[nodiscard]] GroupBy group_by() const;
};

// Returns the label of a candidate where several methods are compared.
inline std::string with_method(const std::string& typed, Method method) {
  return typed + " + " + name_of(method);
}

Result run_evaluate(const EvaluateOptions& options, Context& context);

// Returns a rough time for that, without opening any other file. Throws if the source cannot be run.
double evaluation_seconds(const EvaluateOptions& options, const std::shared_ptr<const TensorSource>& source);

}  // namespace quantscope
