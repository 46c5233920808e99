// Picks one offer from each group, for the least total cost within a size: the multiple-choice knapsack.
#pragma once

#include <vector>

#include "engine/core/count.h"

namespace quantscope {

struct Offer {
  Count bytes = 0;
  double cost = 0;

  void operator+=(const Offer& other) { *this = {bytes + other.bytes, cost + other.cost}; }
};

struct Allocation {
  std::vector<std::size_t> picks;  // an offer of each group
  Offer total;
  double least_possible_cost = 0;  // the total's, where it is proved the best
};

class Knapsack {
 public:
  // No group is empty.
  explicit Knapsack(std::vector<std::vector<Offer>> groups);

  [[nodiscard]] Count least_bytes() const { return least_.bytes; }
  // The budget is at least that.
  [[nodiscard]] Allocation solve(Count budget) const;
  // The corners of the convex curve of cost against size, each of them the best at its size.
  [[nodiscard]] std::vector<Offer> frontier() const;

 private:
  // From one corner of a group's own curve to the next.
  struct Step {
    std::size_t group;
    std::size_t from;
    std::size_t to;
    Count bytes;
    double gain_per_byte;
  };

  void add_steps(std::size_t group);

  std::vector<std::vector<Offer>> groups_;
  std::vector<std::vector<std::size_t>> useful_;  // the offers that no other beats, from the smallest up
  std::vector<Step> steps_;                       // the most gainful first
  Offer least_;
};

}  // namespace quantscope
