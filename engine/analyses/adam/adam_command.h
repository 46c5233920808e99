// The commands `adam` and `adam state`, and the views of the Adam page.
#pragma once

#include "engine/analyses/adam/adam_comparison.h"
#include "engine/analyses/adam/adam_state.h"
#include "engine/analyses/context.h"

namespace quantscope {

struct AdamOptions {
  static constexpr const char* kCommand = "adam";
  std::optional<SourceSpec> source;
  std::optional<std::string> tensor;
  std::optional<std::string> problem;
  std::vector<Optimizer> optimizers = parse_optimizers({});
  std::vector<Count> sizes;
  std::optional<Count> steps;
  Count seeds = 1;
  Count seed = 0;
  std::optional<double> rate;
  AdamSettings settings;     // but for its rate
  TextTrainingOptions text;  // Its model is `source`.
  std::optional<Count> record_every;
  std::optional<std::string> moments;
  std::optional<std::string> by;
  std::optional<double> noise;
  std::optional<SourceSpec> gradients;
  std::optional<std::filesystem::path> output;
  bool summary = false;
  EngineOptions engine;

  OptionFields fields();
  // Returns the problem that was named, or else the one that the other options imply.
  [[nodiscard]] const ProblemEntry& chosen_problem() const;
  // Spells out the problem and the rate.
  void settle();
};

struct StateOptions {
  static constexpr const char* kCommand = "adam state";
  std::optional<SourceSpec> source;
  std::vector<Optimizer> optimizers = coded_optimizers();
  double epsilon = AdamSettings().epsilon;
  Rules rules;
  bool summary = false;
  EngineOptions engine;

  OptionFields fields();
};

// There is a group of figures for each size, named by its number of parameters.
Result run_adam(const AdamOptions& options, Context& context);
// Its second half, for a run that was stored.
Result adam_result(const AdamResult& adam, const Invocation& command);

// The figures are of the pair of moments that is most at risk under any optimizer.
Result run_adam_state(const StateOptions& options, Context& context);
// The same figures for another pair of the context's open source. Their group is the pair's name.
std::vector<Figure> state_figures(const MomentPair& pair, const StateOptions& options, Context& context);

}  // namespace quantscope
