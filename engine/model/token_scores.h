// Scores the outputs of several models against the original's. Logits are formed a tile of the vocabulary at
// a time, and are never stored.
#pragma once

#include "engine/model/tokenizer/token.h"
#include "engine/model/weight_reader.h"

namespace quantscope {

// Returns the positions of a window that are scored, each on the token that follows it. They are those of
// llama-perplexity, so that every scored token has at least half a window before it.
inline Range scored_positions(Count context) {
  return {context / 2, context - 1};
}

struct TokenScore {
  double nll = 0;  // the negative log-likelihood of the token that follows, in nats
  double kl = 0;   // the KL divergence from the original, in nats
  bool has_same_top = true;
};

// The scored positions of all windows, in order.
using TokenScores = std::vector<TokenScore>;

struct FinalState {
  DeviceMatrix values;  // after the final norm, with a row for each token of each window
  const WeightReader* output_layer;
  float logit_cap;
  TokenScores* scores;  // receives the scores of these windows at its end
};

// The first state is the original's. The first `vocabulary` rows of each output layer count.
void score_tokens(std::span<const FinalState> states, std::span<const Token> tokens, Count context,
                  Count vocabulary, RunExecution& execution);

}  // namespace quantscope
