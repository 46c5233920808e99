// The command `export`.
#pragma once

#include "engine/analyses/export/model_export.h"
#include "engine/analyses/plan/plan_command.h"

namespace quantscope {

struct ExportOptions {
  static constexpr const char* kCommand = "export";
  SourceSpec source;
  Count seed = 0;
  // One of these five says which formats the tensors get.
  std::vector<Format> formats;
  std::optional<std::filesystem::path> plan;
  std::optional<std::string> mixture;
  std::optional<double> bits;
  std::optional<Count> size;
  std::optional<std::string> runtime;
  std::optional<Format> activations;
  MethodOptions method;
  bool refine = false;
  std::optional<std::filesystem::path> output;
  std::string dtype = "source";
  bool packed = false;
  bool llama_quantize = false;
  Rules rules;
  EngineOptions engine;

  OptionFields fields();
};

// Gives a request its method and its calibration text, and the model if it needs that and lacks it.
void add_calibration(ExportRequest& request, const std::shared_ptr<const TensorSource>& source,
                     const MethodOptions& method, Context& context, Notices& warnings, Notices& notes);

Result run_export(const ExportOptions& options, Context& context);

}  // namespace quantscope
