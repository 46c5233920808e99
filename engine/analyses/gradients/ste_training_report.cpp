// The tables and the finding of `ste train`.
#include <fmt/core.h>

#include "engine/analyses/columns.h"
#include "engine/analyses/gradients/ste_training.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

Table table_of_points(const TrainingResult& result, bool last_only) {
  struct Point {
    const TrainingRun* run;
    const TrainingPoint* point;
  };
  using Row = const Point&;
  const auto owner = std::make_shared<const TrainingResult>(result);
  std::vector<Point> rows;
  for (const TrainingRun& run : owner->runs) {
    for (const TrainingPoint& point : run.points) {
      if (!last_only || &point == &run.points.back()) rows.push_back({&run, &point});
    }
  }
  if (last_only) std::ranges::stable_sort(rows, {}, [](Row row) { return row.run->seed; });
  const auto status = [](Row row) {
    return run_status(row.point == &row.run->points.back() ? row.run->diverged_at : std::nullopt);
  };
  return make_table<Point>(
      std::move(rows),
      {{column("estimator"), [](Row row) { return row.run->name; }},
       {main_column("bits"), [](Row row) { return std::int64_t{row.run->bits}; }},
       {column("seed"), [](Row row) { return seed_cell(row.run->seed); }},
       {column("step"), [](Row row) { return count_cell(row.point->step); }},
       {column("loss"), [](Row row) { return optional_cell(row.point->loss); }},
       {column("test_accuracy"), [](Row row) { return optional_cell(row.point->test_accuracy); }},
       {column("dead_share"), [](Row row) { return optional_cell(row.point->dead_share); }},
       {column("flip_rate"), [](Row row) { return optional_cell(row.point->flip_rate); }},
       {column("status"), status},
       {column("diverged_step"), [](Row row) { return step_cell(row.run->diverged_at); }},
       {column("backend"), [owner](Row) { return owner->backend; }}});
}

struct TrainingOutcome {
  std::string name;
  std::optional<double> accuracy;  // none if a seed diverged
  std::string trouble;
  Spread spread;
};

TrainingOutcome outcome_of(const TrainingResult& result, const std::string& name) {
  const std::vector<const TrainingRun*> runs = result.runs_of(name);
  if (first_divergence(runs)) return {name, std::nullopt, name + " " + divergence_statement(runs)};
  const bool collapsed = std::ranges::any_of(runs, &TrainingRun::step_collapsed);
  const Spread spread = spread_over_seeds(runs, &TrainingPoint::test_accuracy).back();
  return {name, spread.mean, collapsed ? "a step of " + name + " fell to its floor" : "", spread};
}

// `trained` must be sorted with the best first. An estimator ties with the best if it is less than one
// percentage point behind, or if their seeds overlap.
std::string ranking_of(const std::vector<TrainingOutcome>& trained) {
  const TrainingOutcome& best = trained.front();
  std::vector<std::string> level;
  double lowest = 1;
  for (const TrainingOutcome& outcome : trained) {
    if (*best.accuracy - *outcome.accuracy >= 0.01 && outcome.spread.high < best.spread.low) break;
    level.push_back(outcome.name);
    lowest = *outcome.accuracy;
  }
  std::string text = level.size() == 1
                         ? fmt::format("{} reaches {}", best.name, percent(*best.accuracy))
                         : fmt::format("{} cannot be told apart, at {} to {}", join_as_prose(level),
                                       percent(lowest), percent(*best.accuracy));
  for (std::size_t i = level.size(); i + 1 < trained.size(); ++i)
    text += fmt::format("; {} {}", trained[i].name, percent(*trained[i].accuracy));
  if (level.size() < trained.size())
    text += fmt::format("; {} does worst, at {}", trained.back().name, percent(*trained.back().accuracy));
  return text;
}

}  // namespace

Table training_table(const TrainingResult& result) {
  return table_of_points(result, false);
}

Table training_summary_table(const TrainingResult& result) {
  return table_of_points(result, true);
}

std::string training_finding(const TrainingResult& result) {
  std::vector<TrainingOutcome> trained;
  std::vector<std::string> baselines;
  std::vector<std::string> troubles;
  for (const std::string& name : result.names()) {
    const TrainingOutcome outcome = outcome_of(result, name);
    if (!outcome.trouble.empty() && name != kRoundedBaseline) troubles.push_back(outcome.trouble);
    if (!outcome.accuracy) continue;
    if (name == kFloatBaseline) {
      baselines.push_back("float32 reaches " + percent(*outcome.accuracy));
    } else if (name == kRoundedBaseline) {
      baselines.push_back("rounding it afterwards leaves " + percent(*outcome.accuracy));
    } else {
      trained.push_back(outcome);
    }
  }
  std::ranges::stable_sort(trained, std::greater(), &TrainingOutcome::accuracy);
  std::vector<std::string> clauses;
  if (!trained.empty()) clauses.push_back(ranking_of(trained));
  if (!baselines.empty()) clauses.push_back(join(baselines, ", and "));
  if (clauses.empty()) return "Every run failed: " + join_as_prose(troubles) + ".";
  std::string text = fmt::format("Mean test accuracy with {}-bit weights after {}, over {}: {}.", result.bits,
                                 counted(result.steps_done, "step"),
                                 counted(result.runs_of(kFloatBaseline).size(), "seed"), join(clauses, "; "));
  return troubles.empty() ? text : text + " Note that " + join_as_prose(troubles) + ".";
}

}  // namespace quantscope
