// The command `calibrate`.
#pragma once

#include "engine/analyses/quality/model_text.h"

namespace quantscope {

struct CalibrateOptions {
  static constexpr const char* kCommand = "calibrate";

  SourceSpec model{"sample-lm"};
  // This command has only one text, which either set of options may give.
  CalibrationOptions calibration;
  TextOptions text{.windows = CalibrationOptions::kUsualWindows};
  std::optional<std::filesystem::path> output;
  EngineOptions engine;

  OptionFields fields();
};

Result run_calibrate(const CalibrateOptions& options, Context& context);

}  // namespace quantscope
