#include "engine/calibration/fisher_pass.h"

#include <algorithm>

#include "engine/checkpoints/synthetic/distributions.h"

namespace quantscope {

void fisher_pass(BatchRun& batch, std::span<const Token> tokens, Count first_token,
                 const GradientVisitor& visit) {
  backpropagate(batch, tokens,
                random_shares({0, stream_for(Draw::label)}, {first_token, first_token + tokens.size()}),
                visit);
}

Tokens spread_windows(std::span<const Token> tokens, Count context, Count wanted) {
  const Count windows = tokens.size() / context;
  const Count count = std::min(windows, wanted);
  Tokens chosen;
  for (Count i = 0; i < count; ++i)
    std::ranges::copy(tokens.subspan((2 * i + 1) * windows / (2 * count) * context, context),
                      std::back_inserter(chosen));
  return chosen;
}

}  // namespace quantscope
