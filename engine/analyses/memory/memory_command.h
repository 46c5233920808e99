// The command `memory`, and the Memory page.
#pragma once

#include "engine/analyses/context.h"
#include "engine/analyses/memory/training_memory.h"

namespace quantscope {

struct MemoryOptions {
  static constexpr const char* kCommand = "memory";
  std::optional<SourceSpec> source;  // With neither this nor counts, it is the sample.
  Count seed = 0;
  std::vector<Count> counts;
  Words weights = default_weight_specs();
  std::vector<Optimizer> optimizers = parse_optimizers({});
  std::string gradient_dtype = "f32";
  std::vector<Count> times = {1};
  std::optional<double> gpu_gib;
  Rules rules;

  OptionFields fields();
};

// There is a figure named "memory" for each size. The first has no group.
Result run_memory(const MemoryOptions& options, Context& context);

}  // namespace quantscope
