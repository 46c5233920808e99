// Runs the backward pass with labels that the model draws itself. The squares of such gradients estimate the
// Fisher matrix, which says how much KL divergence a small error causes.
#pragma once

#include "engine/model/backward.h"

namespace quantscope {

// A backward pass holds the values of this many windows at once.
constexpr Count kWindowsInBatch = 8;

// `first_token` is the place of these tokens in their text, on which the draws depend.
void fisher_pass(BatchRun& batch, std::span<const Token> tokens, Count first_token,
                 const GradientVisitor& visit);

// Returns at most `wanted` windows, from all over the tokens.
Tokens spread_windows(std::span<const Token> tokens, Count context, Count wanted);

}  // namespace quantscope
