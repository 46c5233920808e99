// The command `activations`, and its page.
#pragma once

#include "engine/analyses/quality/model_text.h"
#include "engine/formats/registry.h"

namespace quantscope {

struct ActivationsOptions {
  static constexpr const char* kCommand = "activations";

  SourceSpec model{"sample-lm"};
  std::vector<Format> formats = parse_formats({"int8:block=row"});
  TextOptions text;
  CalibrationOptions calibration;
  EngineOptions engine;

  OptionFields fields();
};

// Its figures are `outliers`, `errors`, and `channels` for each role whose input is its own.
Result run_activations(const ActivationsOptions& options, Context& context);

// Returns a rough time for that. Throws if the source cannot be run.
double activations_seconds(const ActivationsOptions& options,
                           const std::shared_ptr<const TensorSource>& source);

}  // namespace quantscope
