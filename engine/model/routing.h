// Sends tokens to the experts of a mixture.
#pragma once

#include <span>

#include "engine/model/graph.h"

namespace quantscope {

// The tokens that the router sends to one expert, with the share of that expert in each one's mixture.
struct ExpertLoad {
  std::vector<std::uint32_t> tokens;
  std::vector<float> shares;
};

// `logits` has a row for each token. Each load lists its tokens in rising order.
std::vector<ExpertLoad> route_tokens(std::span<const float> logits, Count experts,
                                     const op::AddExperts& mixture);

}  // namespace quantscope
