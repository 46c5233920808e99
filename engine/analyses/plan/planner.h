// A format for each tensor, for the least cost within a size.
#pragma once

#include "engine/analyses/formats/error_grid.h"
#include "engine/analyses/plan/knapsack.h"
#include "engine/analyses/plan/plan_settings.h"
#include "engine/core/notice.h"

namespace quantscope {

enum class CostBasis : std::uint8_t { weight_error, output_error, loss };

struct PlannedTensor {
  std::size_t index = 0;  // in the catalog
  const TensorInfo* info = nullptr;
  Treatment treatment;
  Offer offer;
  std::optional<double> sqnr_db;
  std::optional<double> weighted_sqnr_db;
  std::string status;
  bool is_quantizable = false;
};

// One candidate for every tensor that no rule settles.
struct UniformPlan {
  Format format;
  Offer total;
  bool holds_all = true;  // else the rest is kept
};

struct Plan {
  std::shared_ptr<const TensorSource> source;
  std::vector<PlannedTensor> tensors;  // those that count
  Count elements = 0;
  Count budget = 0;
  Offer total;
  double least_possible_cost = 0;
  CostBasis basis = CostBasis::weight_error;
  bool is_preview = false;
  std::optional<UniformPlan> best_uniform;  // that holds all, within the budget
  Notices notes;

  [[nodiscard]] Recipe recipe() const;
};

// Measures nothing itself, so a new budget is quick.
class Planner {
 public:
  // Every cell of the grid has a figure, and its formats are settings.formats(). Throws when a rule cannot
  // hold.
  Planner(ErrorGrid grid, const PlanSettings& settings);

  // For when none is given: what NF4 would take, or else the least that there is.
  [[nodiscard]] Count usual_budget() const;
  // The most that stay within so many bits per weight.
  [[nodiscard]] Count bytes_for(double bits) const;
  // Throws, with the smallest possible size, when the budget is below it.
  [[nodiscard]] Plan solve(Count budget) const;
  [[nodiscard]] std::vector<Offer> frontier() const { return knapsack_.frontier(); }
  [[nodiscard]] const std::vector<UniformPlan>& uniform_plans() const { return uniform_; }

 private:
  // A format of the grid, or none to keep the tensor.
  using Choice = std::optional<std::size_t>;
  struct Member {
    std::size_t row;  // of the grid
    std::optional<Choice> fixed;
    std::string status;
    bool is_quantizable;
  };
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

  ErrorGrid grid_;
  std::vector<std::shared_ptr<const Format>> formats_;
  CostBasis basis_ = CostBasis::weight_error;
  double uncovered_cost_ = 1;
  std::vector<Member> members_;
  std::vector<Group> groups_;
  Count elements_ = 0;
  Knapsack knapsack_{{}};
  std::vector<UniformPlan> uniform_;
};

}  // namespace quantscope
