// The command `memory`, and the Memory page.
#pragma once

#include "engine/analyses/context.h"
#include "engine/analyses/memory/training_memory.h"

namespace quantscope {

struct MemoryOptions {
  static constexpr const char* kCommand = "memory";
  static constexpr Count kUsualContext = 2048;
  static constexpr Count kUsualRank = 16;
  std::optional<SourceSpec> source;  // With neither this nor counts, it is the sample.
  Count seed = 0;
  std::vector<Count> counts;
  Words weights;  // The scenario decides by default.
  std::vector<Optimizer> optimizers = parse_optimizers({});
  std::optional<std::string> gradient_dtype;
  std::vector<Count> times = {1};
  std::optional<double> gpu_gib;
  Rules rules;
  std::optional<std::string> scenario;
  std::optional<Count> batch;
  std::optional<Count> context;
  std::optional<std::string> precision;
  bool has_checkpoints = false;
  std::optional<Count> rank;
  std::optional<Count> zero_stage;
  std::optional<Count> devices;
  std::optional<std::string> kv;

  OptionFields fields();
  // Spells out the defaults that do not depend on the model, where there is no scenario.
  void settle();
};

// memory_report.h names the figures.
Result run_memory(const MemoryOptions& options, Context& context);

}  // namespace quantscope
