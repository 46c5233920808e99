#include "engine/analyses/gradients/step_learning.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/analyses/columns.h"
#include "engine/analyses/gradients/best_step.h"
#include "engine/backends/gradient_kernels.h"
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
  StepLearner(const TensorView& stored, const LearningRequest& options, Execution& execution)
      : options_(options), execution_(execution), view_(stored), info_(stored.info()) {
    if (stored.size() <= kMostHeldValues) hold_in_memory();
    magnitudes_ = magnitudes_of(view_, execution);
  }

  [[nodiscard]] bool has_values() const { return magnitudes_.count > 0; }

  TensorLearning learn() {
    TensorLearning learning{&info_, descend()};
    const float best = find_best_step(view_, magnitudes_, options_.settings.codes(), floor(), execution_);
    learning.best = errors_at({without_gradient(best)}).front();
    // The error is computed in float32, so a neighbour of the best step may measure slightly better.
    for (const StepPath& path : learning.paths) {
      const StepError& lowest = *std::ranges::min_element(path.points, {}, &StepError::mse);
      if (lowest.mse < learning.best.mse) learning.best = lowest;
    }
    if (options_.wants_curve) add_error_curve(learning);
    return learning;
  }

 private:
  [[nodiscard]] float floor() const { return static_cast<float>(options_.floor); }
  [[nodiscard]] math::Ste without_gradient(float step) const {
    return options_.settings.ste(estimator_registry().front(), step);
  }

  void hold_in_memory() {
    held_.reserve(view_.size());
    stream_finite(view_, execution_, [&](FloatSpan values, WorkerQueue&) -> Execution::Merge {
      return [this, copy = std::vector(values.begin(), values.end())] {
        held_.insert(held_.end(), copy.begin(), copy.end());
      };
    });
    view_ = {in_memory_.emplace(held_.data(), held_.size() * sizeof(float), DType::f32, Shape{held_.size()}),
             0};
  }

  // Measures all trials in one pass. The gradients are not yet multiplied by their estimators' factors.
  std::vector<StepError> errors_at(const std::vector<math::Ste>& trials) {
    std::vector<StepError> errors(trials.size());
    const auto count = static_cast<double>(magnitudes_.count);
    stream_finite(view_, execution_, [&](FloatSpan values, WorkerQueue& worker) -> Execution::Merge {
      const float* sent = worker.send(values.data(), values.size());
      const auto sums = worker.host_array<math::StepErrorSums>(trials.size());
      math::StepErrorSums* target = worker.receive(sums.data(), sums.size());
      for (const math::Ste& ste : trials)
        worker.queue().gradients().step_error(ste, sent, values.size(), target++);
      worker.finish();
      return [&, part = std::vector(sums.begin(), sums.end())] {
        for (std::size_t i = 0; i < part.size(); ++i)
          errors[i] = {trials[i].step, errors[i].mse + part[i].squared / count,
                       errors[i].gradient + 2 * part[i].step / count};
      };
    });
    return errors;
  }

  std::vector<StepPath> descend() {
    std::vector<StepPath> paths;
    std::vector<math::Ste> trials;
    const auto factor_of = [&](const Estimator& estimator) {
      return estimator.step_factor(magnitudes_.count, static_cast<int>(options_.settings.bits));
    };
    const float start = std::max(options_.settings.starting_step(magnitudes_.mean(), floor()), floor());
    Estimators estimators = options_.estimators;
    std::ranges::stable_partition(estimators, &Estimator::learns_step);
    for (const Estimator* estimator : estimators) {
      paths.push_back(
          {estimator, options_.rate.value_or(LearningRequest::kDefaultRate / factor_of(*estimator))});
      trials.push_back(options_.settings.ste(*estimator, start));
    }
    for (Count update = 0; update <= options_.steps; ++update) {
      const std::vector<StepError> errors = errors_at(trials);
      for (std::size_t i = 0; i < paths.size(); ++i) {
        StepError& point = paths[i].points.emplace_back(errors[i]);
        point.gradient = point.gradient * factor_of(*paths[i].estimator) + 0.0;
        const double next = static_cast<double>(point.step) - paths[i].rate * point.gradient;
        trials[i].step = static_cast<float>(std::clamp<double>(next, floor(), FLT_MAX));
      }
    }
    return paths;
  }

  void add_error_curve(TensorLearning& learning) {
    const float start = learning.paths.front().points.front().step;
    const double low = std::max<double>(std::min(start, learning.best.step) / 8, FLT_TRUE_MIN);
    const double high =
        std::min<double>(4 * static_cast<double>(std::max(start, learning.best.step)), FLT_MAX);
    const Count points = curve_points_for(magnitudes_.count);
    std::vector<math::Ste> trials;
    for (Count i = 0; i < points; ++i) {
      const double along = static_cast<double>(i) / static_cast<double>(points - 1);
      trials.push_back(
          without_gradient(static_cast<float>(std::min(low * std::pow(high / low, along), high))));
    }
    std::vector<StepError> curve = errors_at(trials);
    curve.push_back(learning.best);
    for (const StepPath& path : learning.paths)
      curve.insert(curve.end(), path.points.begin(), path.points.end());
    std::ranges::sort(curve, {}, &StepError::step);
    const auto repeats = std::ranges::unique(curve, {}, &StepError::step);
    curve.erase(repeats.begin(), repeats.end());
    learning.curve = std::move(curve);
    learning.curve_range = {low, high};
  }

  const LearningRequest& options_;
  Execution& execution_;
  std::vector<float> held_;
  std::optional<MemorySource> in_memory_;
  TensorView view_;
  const TensorInfo& info_;
  Magnitudes magnitudes_;
};

std::string path_statement(const StepPath& path, const TensorLearning& learning, float floor) {
  const StepError& last = path.points.back();
  const std::string& name = path.estimator->name;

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
  Estimators learning = parse_estimators({});
  std::erase_if(learning, [](const Estimator* estimator) { return !estimator->learns_step(); });
  return learning;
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
                        .bits = static_cast<int>(options.settings.bits),
                        .floor = static_cast<float>(options.floor),
                        .notes = catalog.notes,
                        .backend = execution.backend().name()};
  result.notes.insert(result.notes.end(), selection.notes.begin(), selection.notes.end());
  for (const SelectedTensor& tensor : selection.tensors)
    execution.expect(catalog.tensors[tensor.index].elements * (options.steps + 6));
  for (const SelectedTensor& tensor : selection.tensors) {
    const TensorInfo& info = catalog.tensors[tensor.index];
    std::string problem = obstacle(info);
    if (problem.empty()) {
      source->check_unchanged(tensor.index);
      StepLearner learner({*source, tensor.index}, options, execution);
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
       {column("estimator"), [](Row row) { return row.path->estimator->name; }},
       {column("step"), [](Row row) { return count_cell(row.update); }},
       {column("scale"), [](Row row) { return float_cell(row.path->points[row.update].step); }},
       {main_column("mse"), [](Row row) { return row.path->points[row.update].mse; }},
       {column("grad_scale"), [](Row row) { return row.path->points[row.update].gradient; }},
       {column("bits"), [owner](Row) { return std::int64_t{owner->bits}; }},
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
    if (path.estimator->learns_step()) paths.push_back(path_statement(path, largest, result.floor));
    if (!path.estimator->learns_step()) staying.push_back(path.estimator->name);
  }
  if (!staying.empty()) paths.push_back("the step gets no gradient from " + join_as_prose(staying, "or"));
  return fmt::format("At {} bits, the error of {}{} is least at a step of {:.4g}. From {:.4g}, {}.",
                     result.bits, result.tensors.size() > 1 ? "the largest tensor, " : "",
                     printable(largest.info->name) + (result.tensors.size() > 1 ? "," : ""),
                     largest.best.step, largest.paths.front().points.front().step, join(paths, "; "));
}

}  // namespace quantscope
