// The commands `ste curve`, `ste probe` and `ste learn`.
#pragma once

#include "engine/analyses/gradients/ste_curves.h"
#include "engine/analyses/gradients/ste_options.h"
#include "engine/analyses/gradients/step_learning.h"

namespace quantscope {

struct CurveOptions : SteOptions {
  static constexpr const char* kCommand = "ste curve";
  double upstream = 1;
  // The values of x are either these, or an even range.
  std::vector<double> at;
  std::optional<double> from;
  std::optional<double> to;
  Count points = kDefaultCurvePoints;

  OptionFields fields();
  [[nodiscard]] CurveRequest request() const { return {chosen(), settings, upstream}; }
};

struct ProbeOptions : SteOptions {
  static constexpr const char* kCommand = "ste probe";
  SourceSpec source;
  Count seed = 0;
  std::string upstream = "ones";  // Or `random`, or a number.
  std::optional<SourceSpec> upstream_file;
  bool summary = false;
  std::optional<std::string> tensor;
  Rules rules;
  EngineOptions engine;

  OptionFields fields();
};

struct LearningOptions : SteOptions {
  static constexpr const char* kCommand = "ste learn";
  SourceSpec source;
  Count seed = 0;
  Count steps = LearningRequest().steps;
  std::optional<double> rate;
  double floor = LearningRequest().floor;
  std::optional<std::string> tensor;
  Rules rules;
  EngineOptions engine;

  OptionFields fields();
};

Result run_ste_curve(const CurveOptions& options, Context& context);
Result run_ste_probe(const ProbeOptions& options, Context& context);
Result run_ste_learn(const LearningOptions& options, Context& context);

}  // namespace quantscope
