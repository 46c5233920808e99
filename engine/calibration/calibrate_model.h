// Applies a recipe with a method that needs a text. It works through the model a layer at a time, so its
// memory follows the model's width and the length of the text.
#pragma once

#include "engine/calibration/calibrated_source.h"
#include "engine/calibration/methods/method.h"
#include "engine/model/language_model.h"
#include "engine/model/tokenizer/token.h"

namespace quantscope {

struct CalibratedModel {
  std::shared_ptr<const CalibratedSource> source;
  Notices warnings;
};

// `tokens` holds whole windows. The method must not be `nearest`, and the backend must be the processor.
// Tensors that the model does not use, or that the recipe gives another axis or a rotation, are left for
// plain rounding.
CalibratedModel calibrate_model(const LanguageModel& model, const Recipe& recipe, Method method,
                                std::span<const Token> tokens, Execution& execution);

// Returns about how many multiplications that takes, in which it counts its progress.
double calibration_multiplications(const LanguageModel& model, Method method, Count tokens);

}  // namespace quantscope
