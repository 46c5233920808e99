// Means over the scored tokens, and whether two of them differ by more than the noise.
#pragma once

#include "engine/model/token_scores.h"

namespace quantscope {

// An error is the standard error of the mean, with tokens taken as independent, as llama-perplexity gives it.
struct ScoreSummary {
  Count tokens = 0;
  double perplexity = 0;
  double perplexity_error = 0;
  double kl = 0;
  double kl_error = 0;
  double kl_median = 0;
  double kl_p99 = 0;
  double kl_max = 0;
  double same_top_share = 0;

  // If a model's output was not finite, its figures are NaN.
  [[nodiscard]] bool is_finite() const { return !std::isnan(kl); }
};

// There must be at least one score.
ScoreSummary summarize_scores(const TokenScores& scores);

// Returns whether the mean difference of two runs' KL, token by token, is over twice its standard error.
// Neighbouring tokens are alike, so that error is also taken over stretches of tokens, and the larger counts.
bool kl_differs(const TokenScores& a, const TokenScores& b);

}  // namespace quantscope
