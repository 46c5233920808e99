#include "engine/analyses/plan/planner.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/analyses/export/llama_quantize.h"
#include "engine/analyses/plan/ties.h"
#include "engine/checkpoints/runtimes/mixtures.h"
#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/formats/registry.h"

namespace quantscope {

Recipe Plan::recipe() const {
  std::vector<Treatment> all(source->catalog().tensors.size(), {.is_ignored = true});
  for (const PlannedTensor& tensor : tensors) all[tensor.index] = tensor.treatment;
  return {std::move(all)};
}

Planner::Planner(ErrorGrid grid, const PlanSettings& settings)
    : grid_(std::move(grid)), runtime_(settings.runtime) {
  append(grid_.warnings, settings.warnings);
  for (const Format& format : grid_.formats) formats_.push_back(std::make_shared<const Format>(format));
  choose_basis();
  note_idle_rules(settings.rules);
  for (std::size_t row = 0; row < grid_.tensors.size(); ++row) add_member(row, settings);
  if (elements_ == 0) {
    throw Error(grid_.source->catalog().label + (coverage_.left_out() > 0
                                                     ? ": none of the weights could be read"
                                                     : ": the rules leave no values to plan for"));
  }

  std::vector<std::size_t> tieable;
  std::vector<const TensorInfo*> infos;
  for (std::size_t i = 0; i < members_.size(); ++i) {
    const TensorInfo& info = grid_.info(members_[i].row);
    if (info.has_values() && info.shape.size() > 1) {
      tieable.push_back(i);
      infos.push_back(&info);
    } else {
      add_group({i}, settings);
    }
  }
  for (std::vector<std::size_t>& members :
       tie_groups(grid_.source->catalog(), infos, settings.ties,
                  runtime_ ? runtime_->fused_tensors() : std::vector<TensorGroup>(), grid_.notes)) {
    for (std::size_t& member : members) member = tieable[member];
    add_group(std::move(members), settings);
  }
  std::vector<std::vector<Offer>> offers(groups_.size());
  std::ranges::transform(groups_, offers.begin(), &Group::offers);
  knapsack_ = Knapsack(std::move(offers));
  if (runtime_) {
    std::set<std::size_t> ignored = runtime_->model().used_tensors();
    for (const Member& member : members_) ignored.erase(grid_.tensors[member.row].index);
    for (const std::size_t tensor : ignored) ignored_bytes_ += runtime_->kept_bytes(tensor);
    overhead_ = allocate(knapsack_.least_bytes()).overhead;
  }
  for (std::size_t format = 0; format < settings.candidates.size(); ++format)
    uniform_.push_back(uniform_plan(format));
  std::ranges::stable_sort(uniform_, {}, [](const UniformPlan& plan) { return plan.total.bytes; });
  if (!runtime_ || runtime_->name() != kLlamaCpp || ignored_bytes_ > 0) return;
  for (const char* name : {"Q2_K", "Q3_K_M", "IQ4_XS", "Q4_K_S", "Q4_K_M", "Q5_K_M", "Q6_K"})
    add_mixture(name);
}

// A mixture that needs a type which was not measured is left out.
void Planner::add_mixture(const std::string& name) {
  const Recipe recipe = mixture_recipe(runtime_->model(), name, basis_ != CostBasis::weight_error);
  MixturePlan plan{name, {runtime_->file_bytes(recipe)}};
  for (const Member& member : members_) {
    const auto& format = recipe.weights[grid_.tensors[member.row].index].format;
    if (!format) continue;
    const auto found = std::ranges::find(grid_.formats, format->canonical, &Format::canonical);
    if (found == grid_.formats.end() || !member.is_quantizable) return;
    plan.total.cost += offer_of(member, found - grid_.formats.begin()).cost;
  }
  mixtures_.push_back(plan);
}

void Planner::choose_basis() {
  if (!grid_.calibration.empty()) basis_ = CostBasis::loss;
  std::vector<std::size_t> covered;
  for (std::size_t row = 0; grid_.importance && row < grid_.tensors.size(); ++row) {
    const std::size_t index = grid_.tensors[row].index;
    if (grid_.is_quantized(row) && grid_.importance->covers(index, grid_.view(row))) covered.push_back(index);
  }
  if (covered.empty()) return;
  basis_ = grid_.importance->has_sensitivity ? CostBasis::loss : CostBasis::output_error;
  uncovered_cost_ = grid_.importance->typical_cost(covered);
}

void Planner::note_idle_rules(const std::vector<PlanRule>& rules) {
  for (const PlanRule& rule : rules) {
    const bool is_used = std::ranges::any_of(grid_.tensors, [&](const SelectedTensor& tensor) {
      return rule.matches(grid_.source->catalog().tensors[tensor.index]) &&
             !(rule.treatment.format && tensor.kept);
    });
    if (!is_used)
      grid_.warnings.emplace_back(
          fmt::format("The rule '{}' matches no tensor that it could change.", rule.pattern));
  }
}

void Planner::add_member(std::size_t row, const PlanSettings& settings) {
  const TensorInfo& info = grid_.info(row);
  const std::size_t tensor = grid_.tensors[row].index;
  const PlanRule* rule = settings.rule_for(info);
  const Treatment* ruled = rule != nullptr ? &rule->treatment : nullptr;
  if (runtime_ && runtime_->kept_bytes(tensor) == 0) return;
  if (!grid_.tensors[row].counts || (ruled != nullptr && ruled->is_ignored)) return;
  const std::string unread = grid_.obstacle(row);
  if (!unread.empty()) return coverage_.add(info, unread);
  elements_ += info.elements;
  Member& member = members_.emplace_back(Member{row, Choice(), "", grid_.is_quantized(row)});
  if (!member.is_quantizable) {
    member.status = obstacle(info);
  } else if (settings.obeys_llama_quantize && !llama_quantize_converts(info)) {
    member.status = "llama-quantize leaves it as it is";
  } else if (runtime_ && runtime_->keeps(tensor) && ruled == nullptr) {
    member.status = runtime_->name() + " leaves it as it is";
  } else if (ruled == nullptr) {
    member.fixed.reset();
  } else {
    member.status = "by a rule";
    if (!ruled->format) return;
    if (const std::string problem = ruled->format->obstacle(grid_.view(row).columns()); !problem.empty()) {
      throw Error(fmt::format("rule '{}={}' cannot hold tensor '{}': {}", rule->pattern, ruled->text(),
                              info.name, problem));
    }
    member.fixed = Choice(std::ranges::find(grid_.formats, ruled->format->canonical, &Format::canonical) -
                          grid_.formats.begin());
  }
}

std::optional<Planner::Choice> Planner::fixed_choice(const std::vector<std::size_t>& members) const {
  const auto text_of = [&](const Member& member) {
    const Choice choice = member.fixed.value_or(Choice());
    return fmt::format("'{}' is set to {}", grid_.info(member.row).name,
                       choice ? grid_.formats[*choice].spec : kKeepWord);
  };
  const Member* first = nullptr;
  for (const std::size_t i : members) {
    if (!members_[i].fixed) continue;
    if (first == nullptr) first = &members_[i];
    if (first->fixed != members_[i].fixed)
      throw Error(fmt::format("tied tensors must share a format, but {} and {}", text_of(*first),
                              text_of(members_[i])));
  }
  return first != nullptr ? first->fixed : std::nullopt;
}

void Planner::add_group(std::vector<std::size_t> members, const PlanSettings& settings) {
  const std::optional<Choice> fixed = fixed_choice(members);
  Group& group = groups_.emplace_back(Group{.members = std::move(members), .is_fixed = fixed.has_value()});
  const auto unheld_by = [&](std::size_t format) {
    return std::ranges::find_if(group.members, [&](std::size_t i) {
      const std::size_t row = members_[i].row;
      return grid_.at(row, format).state == GridCell::State::unheld ||
             (!fixed &&
              settings.forbids(grid_.source->catalog(), grid_.tensors[row].index, grid_.formats[format]));
    });
  };
  if (const Choice format = fixed.value_or(Choice()); format && unheld_by(*format) != group.members.end()) {
    throw Error(fmt::format("{} cannot hold tensor '{}', which is tied to one that a rule gives it",
                            grid_.formats[*format].spec, grid_.info(members_[*unheld_by(*format)].row).name));
  }
  for (std::size_t format = 0; !fixed && format < settings.candidates.size(); ++format) {
    if (unheld_by(format) == group.members.end()) group.choices.emplace_back(format);
  }
  for (const std::size_t i : group.members) {
    if (members_[i].is_quantizable)
      coverage_.add(grid_.info(members_[i].row),
                    !fixed && group.choices.empty() ? "no candidate holds it" : "");
  }
  // The group may be kept if any candidate cannot hold it. Keeping comes first, so that it wins a tie with a
  // format of the same size that has no error.
  if (group.choices.empty() || settings.may_keep || group.choices.size() < settings.candidates.size())
    group.choices.insert(group.choices.begin(), fixed.value_or(Choice()));
  for (const Choice choice : group.choices) {
    Offer& total = group.offers.emplace_back();
    for (const std::size_t i : group.members) total += offer_of(members_[i], choice);
  }
}

Offer Planner::offer_of(const Member& member, Choice choice) const {
  constexpr double kRuinous = 1e100;  // stands in for an overflow, and can still be added up
  const TensorInfo& info = grid_.info(member.row);
  if (!choice) return {runtime_ ? runtime_->kept_bytes(grid_.tensors[member.row].index) : info.bytes, 0};
  const GridCell& cell = grid_.at(member.row, *choice);
  const double cost = cell.weighted ? cell.weighted->cost : cell.noise * uncovered_cost_;
  return {stored_size(grid_.formats[*choice], info.elements, grid_.view(member.row).columns()).total(),
          cost < kRuinous ? cost : kRuinous};
}

UniformPlan Planner::uniform_plan(std::size_t format) const {
  UniformPlan plan{grid_.formats[format], {overhead_}};
  for (const Group& group : groups_) {
    const auto found =
        group.is_fixed ? group.choices.begin() : std::ranges::find(group.choices, Choice(format));
    if (found != group.choices.end()) {
      plan.total += group.offers[found - group.choices.begin()];
      continue;
    }
    plan.holds_all = false;
    for (const std::size_t i : group.members) plan.total += offer_of(members_[i], std::nullopt);
  }
  return plan;
}

Count Planner::usual_budget() const {
  const Format usual = parse_format("nf4");
  Count bytes = 0;
  for (const Group& group : groups_) {
    for (const std::size_t i : group.members) {
      const TensorInfo& info = grid_.info(members_[i].row);
      bytes += group.is_fixed ? offer_of(members_[i], group.choices.front()).bytes
                              : stored_size(usual, info.elements, info.elements).total();
    }
  }
  return std::max(bytes, knapsack_.least_bytes()) + overhead_;
}

Count Planner::bytes_for(double bits) const {
  if (!(bits > 0)) throw Error(fmt::format("the budget must be above 0 bits per weight, not {}", bits));
  const auto bytes = static_cast<Count>(std::min(bits * static_cast<double>(elements_) / 8, 0x1p62));
  // A size that was converted to bits per weight must convert back to the same size, despite rounding.
  return bits_per_weight(bytes + 1, elements_) <= bits ? bytes + 1 : bytes;
}

PlannedTensor Planner::planned(const Member& member, const Group& group, Choice choice) const {
  const SelectedTensor& selected = grid_.tensors[member.row];
  PlannedTensor tensor{.index = selected.index,
                       .info = &grid_.info(member.row),
                       .treatment = {choice ? formats_[*choice] : nullptr, selected.axis},
                       .offer = offer_of(member, choice),
                       .is_quantizable = member.is_quantizable};
  std::vector<std::string> remarks;
  if (!member.status.empty()) remarks.push_back(member.status);
  if (group.members.size() > 1) remarks.push_back("tied to " + counted(group.members.size() - 1, "other"));
  if (group.is_unheld()) remarks.emplace_back("no candidate holds it");
  if (choice) {
    const GridCell& cell = grid_.at(member.row, *choice);
    tensor.sqnr_db = sqnr_db(cell.signal, cell.noise);
    tensor.has_nonfinite = cell.has_nonfinite;
    tensor.underflows = cell.has_dead_rows && grid_.formats[*choice].has_narrow_scales();
    if (tensor.has_nonfinite) remarks.emplace_back("non-finite values");
    if (tensor.underflows) remarks.emplace_back("scales underflow");
    if (cell.weighted && grid_.calibration.empty()) tensor.weighted_sqnr_db = cell.weighted->sqnr_db();
    if (grid_.importance && !cell.weighted)
      remarks.push_back(grid_.importance->obstacle(selected.index, grid_.view(member.row)));
  }
  tensor.status = remarks.empty() ? "ok" : join(remarks, "; ");
  return tensor;
}

void Planner::refuse_budget(Count budget) const {
  const Count least = knapsack_.least_bytes() + overhead_;
  Count unheld = 0;
  for (const Group& group : groups_) unheld += group.is_unheld() ? group.members.size() : 0;
  throw Error(fmt::format(
      "a budget of {} bytes is too small: the smallest possible size is {} bytes ({}, or {:.4f} bits per "
      "weight){}",
      budget, least, short_bytes(least), std::ceil(bits_per_weight(least, elements_).value_or(0) * 1e4) / 1e4,
      unheld > 0 ? fmt::format(", with {} that no candidate holds", counted(unheld, "tensor")) : ""));
}

std::vector<Offer> Planner::frontier() const {
  std::vector<Offer> corners = knapsack_.frontier();
  for (Offer& corner : corners) corner.bytes += overhead_;
  return corners;
}

Plan Planner::allocate(Count room) const {
  const Allocation allocation = knapsack_.solve(room);
  Plan plan{.source = grid_.source,
            .tensors = std::vector<PlannedTensor>(members_.size()),
            .coverage = coverage_,
            .elements = elements_,
            .total = allocation.total,
            .least_possible_cost = allocation.least_possible_cost,
            .basis = basis_,
            .is_preview = std::ranges::count(grid_.cells, GridCell::State::sampled, &GridCell::state) > 0,
            .runtime = runtime_,
            .calibration = grid_.calibration,
            .warnings = grid_.warnings,
            .notes = grid_.notes};

  for (std::size_t i = 0; i < groups_.size(); ++i) {
    for (const std::size_t member : groups_[i].members)
      plan.tensors[member] = planned(members_[member], groups_[i], groups_[i].choices[allocation.picks[i]]);
  }
  plan.ignored_bytes = ignored_bytes_;
  if (runtime_) plan.overhead = runtime_->file_bytes(plan.recipe()) - plan.total.bytes - ignored_bytes_;
  plan.total.bytes += plan.overhead;
  return plan;
}

Plan Planner::solve(Count budget) const {
  const Count least = knapsack_.least_bytes();
  if (budget < least + overhead_) refuse_budget(budget);
  // A header's size depends a little on the formats, so a plan may have to be made again with less room.
  Plan plan = allocate(budget - overhead_);
  while (plan.total.bytes > budget) plan = allocate(std::max(budget, least + plan.overhead) - plan.overhead);
  plan.budget = budget;
  for (const MixturePlan& mixture : mixtures_) {
    if (mixture.total.bytes <= budget &&
        (!plan.best_mixture || mixture.total.cost < plan.best_mixture->total.cost))
      plan.best_mixture = mixture;
  }
  for (const UniformPlan& uniform : uniform_) {
    if (uniform.holds_all && uniform.total.bytes <= budget &&
        (!plan.best_uniform || uniform.total.cost < plan.best_uniform->total.cost))
      plan.best_uniform = uniform;
  }
  return plan;
}

}  // namespace quantscope
