// Chooses a format for each tensor, for the least total cost within a size.
#pragma once

#include "engine/analyses/formats/error_grid.h"
#include "engine/analyses/plan/knapsack.h"
#include "engine/analyses/plan/plan_settings.h"
#include "engine/checkpoints/coverage.h"
#include "engine/core/notice.h"

namespace quantscope {

// What a cost measures: the squared error of the weights, the squared error of a layer's output, or the
// predicted KL divergence in nats per token.
enum class CostBasis : std::uint8_t { weight_error, output_error, loss };

// The choice for one tensor, with its size and cost.
struct PlannedTensor {
  std::size_t index = 0;  // an index into the catalog
  const TensorInfo* info = nullptr;
  Treatment treatment;
  Offer offer;
  std::optional<double> sqnr_db;
  std::optional<double> weighted_sqnr_db;
  std::string status;
  bool is_quantizable = false;
  bool has_nonfinite = false;
  bool underflows = false;  // whether scales are too small for its format, so that whole rows become zero
};

// The size and cost of giving one candidate to every tensor that no rule has fixed.
struct UniformPlan {
  Format format;
  Offer total;
  bool holds_all = true;  // if false, the tensors that it cannot hold are kept
};

// The size and cost of one of llama.cpp's mixtures, under the same method as the plan.
struct MixturePlan {
  std::string name;
  Offer total;
};

// The choices for a whole model. A preview rests on samples of the tensors.
struct Plan {
  std::shared_ptr<const TensorSource> source;
  std::vector<PlannedTensor> tensors;  // those that count towards the budget
  Coverage coverage;
  Count elements = 0;
  Count budget = 0;  // in bytes
  Offer total;
  double least_possible_cost = 0;
  CostBasis basis = CostBasis::weight_error;
  bool is_preview = false;
  std::optional<UniformPlan> best_uniform;  // the best that holds all tensors within the budget
  std::optional<MixturePlan> best_mixture;  // the best within the budget
  // If this is set, the total is the size of its file, of which `overhead` belongs to no tensor.
  std::shared_ptr<const Runtime> runtime;
  Count overhead = 0;
  Count ignored_bytes = 0;  // of tensors in that file which the rules leave out of the budget and the total
  std::string calibration;  // see ErrorGrid
  Notices warnings;
  Notices notes;

  [[nodiscard]] Recipe recipe() const;
};

// Makes plans from a measured grid. It reads no values, so solving for a new budget is quick.
class Planner {
 public:
  // The grid must have every figure, and its formats must be settings.formats(). Throws if the rules or ties
  // cannot be satisfied.
  Planner(ErrorGrid grid, const PlanSettings& settings);

  // Returns the default budget in bytes: the size under NF4, or the smallest possible size if that is larger.
  [[nodiscard]] Count usual_budget() const;
  // Returns the most bytes that stay within this many bits per weight. Throws unless `bits` is positive.
  [[nodiscard]] Count bytes_for(double bits) const;
  // `budget` is in bytes. If it is too small, this throws an error that gives the smallest possible size.
  [[nodiscard]] Plan solve(Count budget) const;
  [[nodiscard]] std::vector<Offer> frontier() const;
  [[nodiscard]] const std::vector<UniformPlan>& uniform_plans() const { return uniform_; }
  // Only a plan for llama.cpp has these.
  [[nodiscard]] const std::vector<MixturePlan>& mixture_plans() const { return mixtures_; }

 private:
  // An index into the grid's formats, or nothing to keep the tensor.
  using Choice = std::optional<std::size_t>;
  // A tensor that counts towards the budget.
  struct Member {
    std::size_t row;  // an index into the grid's tensors
    std::optional<Choice> fixed;
    std::string status;
    bool is_quantizable;
  };
  // Members that must share a format, with an offer for each of their choices.
  struct Group {
    std::vector<std::size_t> members;
    std::vector<Choice> choices;
    std::vector<Offer> offers;
    bool is_fixed = false;

    [[nodiscard]] bool is_unheld() const { return !is_fixed && choices == std::vector{Choice()}; }
  };

  void choose_basis();
  void note_idle_rules(const std::vector<PlanRule>& rules);
  [[noreturn]] void refuse_budget(Count budget) const;
  void add_member(std::size_t row, const PlanSettings& settings);
  void add_group(std::vector<std::size_t> members, const PlanSettings& settings);
  [[nodiscard]] std::optional<Choice> fixed_choice(const std::vector<std::size_t>& members) const;
  [[nodiscard]] Offer offer_of(const Member& member, Choice choice) const;
  [[nodiscard]] PlannedTensor planned(const Member& member, const Group& group, Choice choice) const;
  [[nodiscard]] UniformPlan uniform_plan(std::size_t format) const;
  void add_mixture(const std::string& name);
  // Spends at most `room` bytes on the tensors.
  [[nodiscard]] Plan allocate(Count room) const;

  ErrorGrid grid_;
  std::vector<std::shared_ptr<const Format>> formats_;
  CostBasis basis_ = CostBasis::weight_error;
  double uncovered_cost_ = 1;
  std::vector<Member> members_;
  std::vector<Group> groups_;
  Count elements_ = 0;
  Coverage coverage_;
  Knapsack knapsack_{{}};
  std::vector<UniformPlan> uniform_;
  std::vector<MixturePlan> mixtures_;
  std::shared_ptr<const Runtime> runtime_;
  Count ignored_bytes_ = 0;
  Count overhead_ = 0;  // of the smallest plan
};

}  // namespace quantscope
