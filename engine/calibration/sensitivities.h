// Measures the importance of a model's weights, with the sensitivity of the loss.
#pragma once

#include "engine/calibration/importance.h"
#include "engine/model/run_model.h"

namespace quantscope {

// Squares each window's gradient of each weight, which gives the diagonal of the Fisher matrix. Its sums over
// rows and over columns become `output_sensitivity` and `input_by_loss`, whose product approximates it. The
// keys are places in the catalog, and an expert that no token has reached has no entry.
std::map<std::size_t, TensorImportance> measure_sensitivities(const LanguageModel& model,
                                                              std::span<const Token> tokens,
                                                              Execution& execution);

}  // namespace quantscope
