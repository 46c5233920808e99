// The finding of `ste train`. It gives the last points of the chart's lines, and says how the runs differed.
#include <fmt/core.h>

#include <algorithm>

#include "engine/analyses/gradients/ste_training_report.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

// What runs are ranked by.
struct RankedMetric {
  std::optional<double> TrainingPoint::* member;
  double sign;       // makes a larger value the better one
  double least_gap;  // between two runs that can be told apart
  std::string (*text)(double);
};

constexpr RankedMetric kByAccuracy{&TrainingPoint::test_accuracy, 1, 0.01, percent};
constexpr RankedMetric kByLoss{&TrainingPoint::eval_loss, -1, 0.02,
                               [](double loss) { return fmt::format("{:.3f}", loss); }};

struct TrainingOutcome {
  std::string name;
  Spread spread;
};

bool is_ahead(const TrainingOutcome& first, const TrainingOutcome& second, const RankedMetric& metric) {
  const bool seeds_overlap = first.spread.low <= second.spread.high && second.spread.low <= first.spread.high;
  return metric.sign * (first.spread.mean - second.spread.mean) >= metric.least_gap && !seeds_overlap;
}

// Lists groups from the best to the worst. A group holds the runs that its first is not ahead of.
std::string ranking_of(std::vector<TrainingOutcome> trained, const RankedMetric& metric) {
  std::ranges::stable_sort(trained, std::greater(),
                           [&](const TrainingOutcome& each) { return metric.sign * each.spread.mean; });
  Words clauses;
  for (auto first = trained.begin(), end = first; first != trained.end(); first = end) {
    end = std::find_if(first + 1, trained.end(),
                       [&](const TrainingOutcome& each) { return is_ahead(*first, each, metric); });
    Words names;
    std::transform(first, end, std::back_inserter(names), std::mem_fn(&TrainingOutcome::name));
    const std::string low = metric.text(std::min(first->spread.mean, end[-1].spread.mean));
    const std::string high = metric.text(std::max(first->spread.mean, end[-1].spread.mean));
    const bool is_worst =
        first != trained.begin() && end == trained.end() && is_ahead(first[-1], *first, metric);
    clauses.push_back(names.size() > 1 ? fmt::format("{} cannot be told apart, at {}{}", join_as_prose(names),
                                                     low, low == high ? "" : " to " + high)
                      : is_worst       ? fmt::format("{} does worst, at {}", first->name, low)
                                       : fmt::format("{} reaches {}", first->name, low));
  }
  return join(clauses, "; ");
}

using StepSource = FakeQuantizer::StepSource;
// The estimators' names, by where their steps come from.
using StepGroups = std::map<StepSource, Words>;

std::string sources_statement(const StepGroups& groups, const std::string& steps) {
  static const std::map<StepSource, std::string> kWays = {
      {StepSource::start, "stay at their start"},
      {StepSource::own_gradient, "are learned by the estimator's own gradient"},
      {StepSource::lsq_gradient, "are learned by LSQ's gradient"},
      {StepSource::values, "follow the values' mean magnitude"},
      {StepSource::format, "are the format's own"}};
  if (groups.size() == 1)
    return fmt::format(" {} {} {}", groups.begin()->second.size() > 1 ? "All" : "The", steps,
                       kWays.at(groups.begin()->first));
  Words ways;
  for (const auto& [source, names] : groups)
    ways.push_back(fmt::format("for {} they {}", join_as_prose(names), kWays.at(source)));
  return fmt::format(" The runs differ in their {} too: {}", steps, join(ways, ", and "));
}

std::string steps_statement(const std::vector<TrainingVariant>& variants) {
  StepGroups of_weights;
  StepGroups of_inputs;
  Words with_offset;
  Words unused;
  for (const TrainingVariant& variant : variants) {
    const FakeQuantizer& weights = *variant.weights;
    const FakeQuantizer& inputs = variant.inputs ? *variant.inputs : weights;
    const Estimator& estimator = weights.estimator;
    of_weights[weights.step_source()].push_back(estimator.name);
    of_inputs[inputs.step_source()].push_back(estimator.name);
    if (weights.learns_offset() || inputs.learns_offset()) with_offset.push_back(estimator.name);
    if (estimator.origin.empty() && estimator.learns_step() &&
        weights.step_source() != StepSource::own_gradient && inputs.step_source() != StepSource::own_gradient)
      unused.push_back(estimator.name);
  }
  std::string text = of_weights == of_inputs ? sources_statement(of_weights, "steps")
                                             : sources_statement(of_weights, "weights' steps") + "." +
                                                   sources_statement(of_inputs, "activations' steps");
  if (of_weights.size() > 1 || of_inputs.size() > 1) {
    text += ". Fix or learn the steps alike to compare only the gradients for x";
  } else if (variants.size() > 1 && with_offset.empty() && !of_weights.contains(StepSource::own_gradient) &&
             !of_inputs.contains(StepSource::own_gradient)) {
    text += ", so only the gradient for x differs";
  }
  if (!with_offset.empty()) text += ". An offset is learned too for " + join_as_prose(with_offset);
  if (!unused.empty()) text += ". The step formula of " + join_as_prose(unused) + " is not used";
  return text + ".";
}

}  // namespace

std::string training_finding(const TrainingResult& result) {
  const RankedMetric& metric = result.text ? kByLoss : kByAccuracy;
  std::vector<TrainingOutcome> trained;
  Words baselines;
  Words troubles;
  for (const std::string& name : result.names()) {
    const std::vector<const TrainingRun*> runs = result.runs_of(name);
    const std::vector<Spread> spreads = spread_over_seeds(runs, metric.member);
    if (first_divergence(runs) && name != kRoundedBaseline)
      troubles.push_back(name + " " + divergence_statement(runs));
    if (first_divergence(runs) || spreads.empty() || spreads.back().step != result.steps_done) continue;
    if (std::ranges::any_of(runs, &TrainingRun::step_collapsed))
      troubles.push_back("a step of " + name + " fell to its floor");
    const std::string value = metric.text(spreads.back().mean);
    if (name == kFloatBaseline) {
      baselines.push_back("float32 reaches " + value);
    } else if (name == kRoundedBaseline) {
      baselines.push_back("rounding its weights afterwards leaves " + value);
    } else {
      trained.push_back({name, spreads.back()});
    }
  }
  Words clauses;
  if (!trained.empty()) clauses.push_back(ranking_of(trained, metric));
  if (!baselines.empty()) clauses.push_back(join(baselines, ", and "));
  if (clauses.empty()) return "Every run failed: " + join_as_prose(troubles) + ".";
  const Count seeds = result.runs_of(kFloatBaseline).size();
  std::string text = fmt::format(
      "{} with {} after {}, over {}: {}.",
      result.text ? fmt::format("{}. Mean held-out loss in {},", result.text->subject, result.text->unit)
                  : "Mean test accuracy on handwritten digits",
      result.quantization(), counted(result.steps_done, "step"), counted(seeds, "seed"), join(clauses, "; "));
  if (!result.is_from_version_1()) text += steps_statement(result.variants);
  if (seeds == 1 && trained.size() > 1) text += " One seed cannot show how much of a gap is noise.";
  return troubles.empty() ? text : text + " Note that " + join_as_prose(troubles) + ".";
}

}  // namespace quantscope
