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

std::string steps_statement(const std::vector<TrainingVariant>& variants) {
  using Source = FakeQuantizer::StepSource;
  static const std::map<Source, std::string> kWays = {
      {Source::start, "stay at their start"},
      {Source::own_gradient, "are learned by the estimator's own gradient"},
      {Source::lsq_gradient, "are learned by LSQ's gradient"},
      {Source::values, "follow the values' mean magnitude"},
      {Source::format, "are the format's own"}};
  std::map<Source, Words> names;
  Words with_offset;
  Words unused;
  for (const TrainingVariant& variant : variants) {
    const FakeQuantizer& own = *variant.weights;
    // With a format for the weights, only the activations' steps can differ.
    const FakeQuantizer& stepped =
        own.step_source() == Source::format && variant.inputs ? *variant.inputs : own;
    names[stepped.step_source()].push_back(own.estimator.name);
    if (stepped.learns_offset()) with_offset.push_back(own.estimator.name);
    if (own.estimator.origin.empty() && own.estimator.learns_step() &&
        stepped.step_source() != Source::own_gradient)
      unused.push_back(own.estimator.name);
  }
  const bool are_of_inputs =
      variants.front().weights->step_source() == Source::format && !names.contains(Source::format);
  const std::string steps = are_of_inputs ? "activations' steps" : "steps";
  std::string text;
  if (names.size() > 1) {
    Words ways;
    for (const auto& [source, own] : names)
      ways.push_back(fmt::format("for {} they {}", join_as_prose(own), kWays.at(source)));
    text = fmt::format(
        " The runs differ in their {} too: {}. Fix or learn the steps alike to compare only the gradients "
        "for x.",
        steps, join(ways, ", and "));
  } else {
    const Source source = names.begin()->first;
    const bool is_only_difference =
        variants.size() > 1 && source != Source::own_gradient && with_offset.empty();
    text = fmt::format(" {} {} {}{}.", variants.size() > 1 ? "All" : "The", steps, kWays.at(source),
                       is_only_difference ? ", so only the gradient for x differs" : "");
  }
  if (!with_offset.empty())
    text += fmt::format(" An offset is learned too for {}.", join_as_prose(with_offset));
  return unused.empty() ? text
                        : text + fmt::format(" The step formula of {} is not used.", join_as_prose(unused));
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
  if (!result.variants.empty()) text += steps_statement(result.variants);
  if (seeds == 1 && trained.size() > 1) text += " One seed cannot show how much of a gap is noise.";
  return troubles.empty() ? text : text + " Note that " + join_as_prose(troubles) + ".";
}

}  // namespace quantscope
