// Solves the multiple-choice knapsack problem: it picks one offer from each group, for the least total cost
// within a size.
#pragma once

#include <vector>

#include "engine/core/count.h"

namespace quantscope {

// The size and the cost of one choice, or of a sum of choices.
struct Offer {
  Count bytes = 0;
  double cost = 0;

  void operator+=(const Offer& other) { *this = {bytes + other.bytes, cost + other.cost}; }
};

// A solution.
struct Allocation {
  std::vector<std::size_t> picks;  // the index of the chosen offer in each group
  Offer total;
  double least_possible_cost = 0;  // a lower bound, equal to the total's cost if that is proved optimal
};

// Prepares the offers once, so that it can be solved for many budgets.
class Knapsack {
 public:
  // No group may be empty.
  explicit Knapsack(std::vector<std::vector<Offer>> groups);

  [[nodiscard]] Count least_bytes() const { return least_.bytes; }
  // `budget` is in bytes, and must be at least least_bytes().
  [[nodiscard]] Allocation solve(Count budget) const;
  // Returns the corners of the convex curve of cost against size, by rising size. Each is optimal at its
  // size.
  [[nodiscard]] std::vector<Offer> frontier() const;

 private:
  // A move from one offer on a group's convex hull to the next larger one.
  struct Step {
    std::size_t group;
    std::size_t from;
    std::size_t to;
    Count bytes;
    double gain_per_byte;
  };

  void add_steps(std::size_t group);

  std::vector<std::vector<Offer>> groups_;
  std::vector<std::vector<std::size_t>> useful_;  // each group's undominated offers, by rising size
  std::vector<Step> steps_;                       // by falling gain per byte
  Offer least_;
};

}  // namespace quantscope
