// What the commands that run a model do before they start.
#pragma once

#include "engine/analyses/context.h"
#include "engine/model/language_model.h"

namespace quantscope {

// Chooses a backend for a run of this many multiplications, in which activations get these formats. One
// that calibrates stays on the processor.
Execution& start_run(Context& context, const EngineOptions& engine, const LanguageModel& model,
                     double multiplications, std::vector<Format> formats = {}, bool calibrates = false);

// Returns a rough time for such a run on this machine's processor. It reads the weights once for each
// variant.
double estimated_seconds(const LanguageModel& model, double multiplications, Count windows,
                         double variants = 1);

// Throws unless a runtime could apply the format to activations, keys or values.
void require_activation_format(const Format& format);

}  // namespace quantscope
