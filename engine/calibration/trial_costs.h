// Predicts the KL divergence that each format would cause in each matrix under a method. A backward pass says
// how much each token and each output counts, and the method is tried on a sample of rows.
#pragma once

#include "engine/calibration/methods/method.h"
#include "engine/calibration/methods/row_sample.h"
#include "engine/model/run_model.h"

namespace quantscope {

// By a tensor's place in the catalog, and then by the format's place in the list. Costs are in nats per
// token.
using TrialCosts = std::map<std::size_t, std::map<std::size_t, SampledRows::Errors>>;

// It takes one batch of windows from all over the tokens. `awq` is costed as `weighted`. An expert that no
// token has reached has no entry.
TrialCosts trial_costs(const LanguageModel& model, const std::vector<Format>& formats,
                       const std::function<bool(std::size_t tensor, std::size_t format)>& is_wanted,
                       Method method, std::span<const Token> tokens, Execution& execution);

// Returns about how many multiplications that takes, in which it counts its progress.
double trial_multiplications(const LanguageModel& model, Count tokens);

}  // namespace quantscope
