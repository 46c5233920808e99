// Measures a model and its optimizer while they are being trained, and writes the log.
#pragma once

#include "engine/analyses/gradients/ste_options.h"
#include "engine/analyses/watch/watch_log.h"

namespace quantscope {

// Its figures are those of `analyze`, `ste probe` and `adam state`.
class Recorder {
 public:
  // The arguments are those of the three commands. Throws if one is wrong, or if the log cannot be written.
  Recorder(const std::filesystem::path& log, const Arguments& arguments);

  // `state` holds the optimizer's state, named after the weights, and `epsilon` is the optimizer's.
  void record(Count step, Count run_start, const std::shared_ptr<const TensorSource>& weights,
              const std::shared_ptr<const TensorSource>& state, double epsilon, const JobControl& control);

 private:
  struct Options : SteOptions {
    Options();
    OptionFields fields();

    std::vector<Format> formats;
    std::vector<Optimizer> optimizers;
    Rules rules;
    EngineOptions engine;
  };

  Options options_;
  Estimators estimators_;
  WatchLogWriter writer_;
};

}  // namespace quantscope
