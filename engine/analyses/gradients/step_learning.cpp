#include "engine/analyses/gradients/step_learning.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "engine/analyses/columns.h"
#include "engine/analyses/gradients/best_step.h"
#include "engine/analyses/gradients/step_errors.h"
#include "engine/core/checks.h"
#include "engine/core/error.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

constexpr std::int64_t kMostLearningSteps = 100'000;
constexpr Count kMostHeldValues = Count{1} << 24U;  // a larger tensor is read again at every update

Count curve_points_for(Count values) {
  return std::clamp<Count>(200'000'000 / values, 80, 1200);
}

class StepLearner {
 public:
  StepLearner(const TensorView& stored, const LearningRequest& options, const Grid& grid,
              Execution& execution)
      : options_(options), grid_(grid), execution_(execution), view_(stored), info_(stored.info()) {
    if (stored.size() == 0) return;
    if (stored.size() <= kMostHeldValues) hold_in_memory();
    groups_ = magnitudes_by(view_, options.settings.has_row_steps(), execution);
    for (const Magnitudes& group : groups_) values_ += group.count;
  }

  [[nodiscard]] bool has_values() const { return values_ > 0; }

  TensorLearning learn() {
    TensorLearning learning{&info_, descend()};
    const Steps best = best_steps();
    learning.best = errors_at({best}).front();
    // The error is computed in float32, so a neighbour of the best step may measure slightly better.
    for (const StepPath& path : learning.paths) {
      const StepError& lowest = *std::ranges::min_element(path.points, {}, &StepError::mse);
      if (lowest.mse < learning.best.mse) learning.best = lowest;
    }
    if (options_.wants_curve) add_error_curve(best, learning);
    return learning;
  }

 private:
  [[nodiscard]] float floor() const { return static_cast<float>(options_.floor); }
  [[nodiscard]] Steps unset_steps() const {
    return {view_.size() / groups_.size(), std::vector<float>(groups_.size())};
  }

  void hold_in_memory() {
    held_ = read_floats(view_, {0, view_.size()}, execution_.stop_token());
    view_ = {in_memory_.emplace(held_.data(), held_.size() * sizeof(float), DType::f32,
                                Shape{view_.rows(), view_.columns()}),
             0};
  }

  Steps best_steps() {
    Steps best = unset_steps();
    if (groups_.size() == 1)
      return {best.length, {find_best_step(view_, groups_[0], grid_, floor(), execution_)}};
    execution_.run_in_order(groups_.size(), [&](Count row) {
      const std::vector<float> values =
          read_floats(view_, {row * best.length, (row + 1) * best.length}, execution_.stop_token());
      const MemorySource own(values.data(), values.size() * sizeof(float), DType::f32, {values.size()});
      best.steps[row] = find_best_step({own, 0}, groups_[row], grid_, floor(), execution_);
      return Execution::Merge();
    });
    return best;
  }

  std::vector<StepError> errors_at(const std::vector<Steps>& all) {
    std::vector<StepTrial> trials;
    trials.reserve(all.size());
    for (const Steps& steps : all) trials.push_back({&estimator_registry().front(), steps});
    std::vector<StepError> errors;
    for (const TrialError& error :
         measure_steps(view_, groups_, trials, options_.settings, grid_, execution_))
      errors.push_back({all[errors.size()].mean(), error.mse});
    return errors;
  }

  std::vector<StepPath> descend() {
    Steps start = unset_steps();
    std::ranges::transform(groups_, start.steps.begin(), [&](const Magnitudes& group) {
      return std::max(options_.settings.step ? static_cast<float>(*options_.settings.step)
                                             : grid_.starting_step(group.mean(), floor()),
                      floor());
    });
    const auto factor_of = [&](const Estimator& estimator) {
      return estimator.step_factor(grid_, math::divide_up(values_, groups_.size()));
    };
    Estimators estimators = options_.estimators;
    std::ranges::stable_partition(estimators, &Estimator::learns_step);
    std::vector<StepPath> paths;
    std::vector<StepTrial> trials;
    for (const Estimator& estimator : estimators) {
      paths.push_back(
          {estimator, options_.rate.value_or(LearningRequest::kDefaultRate / factor_of(estimator))});
      trials.push_back({&estimator, start});
    }
    for (Count update = 0; update <= options_.steps; ++update) {
      const std::vector<TrialError> errors =
          measure_steps(view_, groups_, trials, options_.settings, grid_, execution_);
      for (std::size_t i = 0; i < paths.size(); ++i) {
        if (paths[i].has_diverged()) continue;
        const double factor = factor_of(paths[i].estimator);
        const std::vector<double>& gradients = errors[i].gradients;
        std::vector<float>& steps = trials[i].steps.steps;
        paths[i].points.push_back({trials[i].steps.mean(), errors[i].mse,
                                   std::accumulate(gradients.begin(), gradients.end(), 0.0) /
                                           static_cast<double>(steps.size()) * factor +
                                       0.0});
        for (std::size_t group = 0; !paths[i].has_diverged() && group < steps.size(); ++group)
          steps[group] = static_cast<float>(std::clamp<double>(
              steps[group] - paths[i].rate * (gradients[group] * factor), floor(), FLT_MAX));
      }
    }
    return paths;
  }

  // The curve scales the best steps by a common factor.
  void add_error_curve(const Steps& best, TensorLearning& learning) {
    const float start = learning.paths.front().points.front().step;
    const double low = std::max<double>(std::min(start, learning.best.step) / 8, FLT_TRUE_MIN);
    const double high =
        std::min<double>(4 * static_cast<double>(std::max(start, learning.best.step)), FLT_MAX);
    const Count points = curve_points_for(values_);
    const double middle = best.mean();
    std::vector<Steps> trials(points, best);
    for (Count i = 0; i < points; ++i) {
      const double mean =
          low * std::pow(high / low, static_cast<double>(i) / static_cast<double>(points - 1));
      for (float& step : trials[i].steps)
        step = static_cast<float>(std::clamp<double>(step / middle * mean, FLT_TRUE_MIN, FLT_MAX));
    }
    std::vector<StepError> curve = errors_at(trials);
    curve.push_back(learning.best);
    for (const StepPath& path : learning.paths) {
      if (groups_.size() == 1) curve.insert(curve.end(), path.points.begin(), path.points.end());
    }
    std::ranges::sort(curve, {}, &StepError::step);
    const auto repeats = std::ranges::unique(curve, {}, &StepError::step);
    curve.erase(repeats.begin(), repeats.end());
    learning.curve = std::move(curve);
    learning.curve_range = {low, high};
  }

  const LearningRequest& options_;
  const Grid& grid_;
  Execution& execution_;
  std::vector<float> held_;
  std::optional<MemorySource> in_memory_;
  TensorView view_;
  const TensorInfo& info_;
  std::vector<Magnitudes> groups_;  // of the values under each step
  Count values_ = 0;                // that are finite
};

std::string path_statement(const StepPath& path, const TensorLearning& learning, float floor) {
  const StepError& last = path.points.back();
  const std::string& name = path.estimator.name;
  if (path.has_diverged())
    return fmt::format("the gradient of {} is not finite after {}", name,
                       counted(path.points.size() - 1, "update"));
  if (last.step <= floor && learning.best.step > floor) return name + " drives the step to its floor";
  const std::string end = fmt::format("{} ends at {:.4g}", name, last.step);
  if (last.mse <= learning.best.mse * 1.001) return end + ", within 0.1 % of the least error";
  if (learning.best.mse == 0) return fmt::format("{}, with an error of {:.3g}", end, last.mse);
  const double ratio = last.mse / learning.best.mse;
  return ratio < 2 ? fmt::format("{}, with {} more error", end, percent(ratio - 1))
                   : fmt::format("{}, with {}× the error", end, three_digits(ratio));
}

}  // namespace

Estimators learning_estimators() {
  return parse_estimators({"lsq"});
}

LearningResult learn_steps(const std::shared_ptr<const TensorSource>& source, const LearningRequest& options,
                           Execution& execution) {
  options.settings.check();
  require_within("steps", static_cast<std::int64_t>(options.steps), 1, kMostLearningSteps);
  require_positive("the floor", options.floor);
  if (options.rate) require_not_negative("the learning rate (lr)", *options.rate);
  const Catalog& catalog = source->catalog();
  const Selection selection = select_one_or_by_rules(catalog, options.tensor, options.rules);
  LearningResult result{.source = source,
                        .grid = options.settings.grid(),
                        .has_row_steps = options.settings.has_row_steps(),
                        .floor = static_cast<float>(options.floor),
                        .notes = catalog.notes,
                        .backend = execution.backend().name()};
  result.notes.insert(result.notes.end(), selection.notes.begin(), selection.notes.end());
  if (result.grid.is_dense())
    throw Error(result.grid.description() + " has too many levels for a search of the best step");
  if (result.grid.spec().format)
    result.notes.emplace_back(
        "These are the format's levels under a learned step, and not under its own scales.");
  if (result.grid.kind() == GridKind::stochastic)
    result.notes.emplace_back("The error is that of the nearest level, with no random draws.");
  for (const SelectedTensor& tensor : selection.tensors)
    execution.expect(catalog.tensors[tensor.index].elements * (options.steps + 6));
  for (const SelectedTensor& tensor : selection.tensors) {
    const TensorInfo& info = catalog.tensors[tensor.index];
    std::string problem = obstacle(info);
    if (problem.empty()) {
      source->check_unchanged(tensor.index);
      StepLearner learner({*source, tensor.index}, options, result.grid, execution);
      if (learner.has_values()) result.tensors.push_back(learner.learn());
      if (!learner.has_values()) problem = "no value is finite";
    }
    if (problem.empty()) continue;
    if (selection.tensors.size() == 1)
      throw Error(fmt::format("tensor '{}' has no step to learn: {}", info.name, problem));
    result.notes.emplace_back(fmt::format("Left out {}: {}.", info.name, problem));
  }
  return result;
}

Table learning_table(const LearningResult& result) {
  struct Point {
    const TensorLearning* tensor;
    const StepPath* path;
    std::size_t update;
  };
  using Row = const Point&;
  const auto owner = std::make_shared<const LearningResult>(result);
  std::vector<Point> rows;
  for (const TensorLearning& tensor : owner->tensors) {
    for (const StepPath& path : tensor.paths) {
      for (std::size_t update = 0; update < path.points.size(); ++update)
        rows.push_back({&tensor, &path, update});
    }
  }
  return make_table<Point>(
      std::move(rows),
      {{column("tensor"), [](Row row) { return row.tensor->info->name; }},
       {column("estimator"), [](Row row) { return row.path->estimator.name; }},
       {column("step"), [](Row row) { return count_cell(row.update); }},
       {column("scale"), [](Row row) { return float_cell(row.path->points[row.update].step); }},
       {main_column("mse"), [](Row row) { return row.path->points[row.update].mse; }},
       {column("grad_scale"), [](Row row) { return defined_cell(row.path->points[row.update].gradient); }},
       {column("bits"), [owner](Row) { return std::int64_t{owner->grid.bits()}; }},
       {column("lr"), [](Row row) { return row.path->rate; }},
       {column("best_scale"), [](Row row) { return float_cell(row.tensor->best.step); }},
       {column("best_mse"), [](Row row) { return row.tensor->best.mse; }},
       {column("backend"), [owner](Row) { return owner->backend; }}});
}

std::string learning_finding(const LearningResult& result) {
  if (result.tensors.empty()) return "There are no finite values to learn a step for.";
  const TensorLearning& largest = *std::ranges::max_element(
      result.tensors, {}, [](const TensorLearning& tensor) { return tensor.info->elements; });
  std::vector<std::string> paths;
  std::vector<std::string> staying;
  for (const StepPath& path : largest.paths) {
    if (path.estimator.learns_step()) paths.push_back(path_statement(path, largest, result.floor));
    if (!path.estimator.learns_step()) staying.push_back(path.estimator.name);
  }
  if (!staying.empty()) paths.push_back("the step gets no gradient from " + join_as_prose(staying, "or"));
  return fmt::format("{}, the error of {}{} is least at {} of {:.4g}. From {:.4g}, {}.",
                     result.grid.opening(), result.tensors.size() > 1 ? "the largest tensor, " : "",
                     printable(largest.info->name) + (result.tensors.size() > 1 ? "," : ""),
                     result.has_row_steps ? "steps for its rows with a mean" : "a step", largest.best.step,
                     largest.paths.front().points.front().step, join(paths, "; "));
}

}  // namespace quantscope
