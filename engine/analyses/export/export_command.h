// The command `export`.
#pragma once

#include "engine/analyses/context.h"

namespace quantscope {

struct ExportOptions {
  static constexpr const char* kCommand = "export";
  SourceSpec source;
  Count seed = 0;
  std::vector<Format> formats;  // Exactly one, unless there is a plan.
  std::optional<std::filesystem::path> plan;
  std::optional<std::filesystem::path> output;
  std::string dtype = "source";
  bool packed = false;
  bool llama_quantize = false;
  Rules rules;
  EngineOptions engine;

  OptionFields fields();
};

Result run_export(const ExportOptions& options, Context& context);

}  // namespace quantscope
