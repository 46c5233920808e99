#include "engine/model/routing.h"

#include <algorithm>
#include <cmath>

namespace quantscope {

std::vector<ExpertLoad> route_tokens(std::span<const float> logits, Count experts,
                                     const op::AddExperts& mixture) {
  std::vector<ExpertLoad> loads(experts);
  std::vector<std::pair<float, Count>> ranked(experts);
  const auto used = static_cast<std::ptrdiff_t>(mixture.used);
  for (Count token = 0; token < logits.size() / experts; ++token) {
    // The logits are negated, so that the first of two equal experts wins.
    for (Count i = 0; i < experts; ++i) ranked[i] = {-math::finite_or_zero(logits[token * experts + i]), i};
    std::partial_sort(ranked.begin(), ranked.begin() + used, ranked.end());
    const auto share_of = [&](Count rank) { return std::exp(ranked[0].first - ranked[rank].first); };
    float total = 0;
    for (Count rank = 0; rank < (mixture.renormalises ? mixture.used : experts); ++rank)
      total += share_of(rank);
    for (Count rank = 0; rank < mixture.used; ++rank) {
      loads[ranked[rank].second].tokens.push_back(static_cast<std::uint32_t>(token));
      loads[ranked[rank].second].shares.push_back(share_of(rank) / total);
    }
  }
  return loads;
}

}  // namespace quantscope
