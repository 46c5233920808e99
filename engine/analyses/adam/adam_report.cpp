// The tables and the sentences of a comparison of optimizers.
#include <fmt/core.h>

#include <cmath>
#include <map>

#include "engine/analyses/adam/tensor_groups.h"
#include "engine/analyses/columns.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

// The memory and time that an optimizer needs at one size, compared with the 32-bit optimizer.
struct OptimizerCost {
  StateSize state;
  Count parameter_bytes;
  double state_saving;  // in per cent, as is total_saving
  double total_saving;
  std::optional<double> step_seconds;
  std::optional<double> time_ratio;

  OptimizerCost(const AdamResult& result, const SizeComparison& size, std::size_t optimizer)
      : state(size.states[optimizer]), parameter_bytes(size.parameters * sizeof(float)) {
    const auto whole = static_cast<double>(size.states[result.baseline].total());
    const double saved = whole - static_cast<double>(state.total());
    state_saving = 100 * saved / whole;
    total_saving = 100 * saved / (whole + static_cast<double>(parameter_bytes));
    if (size.step_seconds.empty()) return;
    step_seconds = size.step_seconds[optimizer];
    time_ratio = *step_seconds / size.step_seconds[result.baseline];
  }

  [[nodiscard]] std::optional<double> saving_per_slowdown() const {
    if (!time_ratio) return std::nullopt;
    return *time_ratio > 1 ? state_saving / (100 * (*time_ratio - 1)) : HUGE_VAL;
  }
};

struct AdamRow {
  const AdamResult* result;
  const SizeComparison* size;
  const OptimizerRun* run;
  const AdamPoint* point;

  [[nodiscard]] OptimizerCost cost() const { return {*result, *size, run->optimizer}; }
};

const AdamPoint& baseline_end(const AdamResult& result, const SizeComparison& size, const OptimizerRun& run) {
  const std::vector<const OptimizerRun*> baselines = size.runs_of(result.baseline);
  const auto own = std::ranges::find(baselines, run.seed, &OptimizerRun::seed);
  return (own != baselines.end() ? **own : run).points.back();
}

double weight_ratio(const AdamResult& result, const SizeComparison& size, const OptimizerRun& run) {
  // A transformer's embedding would hide the growth of its other weights.
  if (result.text) return largest_role_growth(result, size, run);
  const std::optional<double> largest = baseline_end(result, size, run).max_abs_weight;
  return largest > 0 ? run.points.back().max_abs_weight.value_or(HUGE_VAL) / *largest : 1;
}

double loss_gap(const AdamResult& result, const SizeComparison& size, const OptimizerRun& run) {
  return run.points.back().eval_loss.value_or(HUGE_VAL) -
         baseline_end(result, size, run).eval_loss.value_or(0);
}

// Returns "baseline", "tracks", "drifts" or "diverged", or an empty string if the 32-bit run has stopped or
// the comparison has not ended.
std::string verdict_of(const AdamResult& result, const SizeComparison& size, const OptimizerRun& run) {
  if (run.diverged_at) return "diverged";
  if (run.optimizer == result.baseline) return "baseline";
  const std::optional<double> drift = run.points.back().drift;
  if (!drift || !result.is_complete) return {};
  const bool is_near = result.text
                           ? loss_gap(result, size, run) <= kMostTrackingLossGap && *drift <= kMostTextDrift
                           : *drift <= kMostTrackingDrift;
  return is_near && weight_ratio(result, size, run) <= kMostTrackingWeightRatio ? "tracks" : "drifts";
}

Field<AdamRow> point_field(const Column& shown, std::optional<double> AdamPoint::* member) {
  return {shown, [member](const AdamRow& row) { return optional_cell(row.point->*member); }};
}

// They come last, so that the columns of the other problems keep their places for scripts.
void add_later_fields(const AdamResult& result, bool is_summary, std::vector<Field<AdamRow>>& fields) {
  fields.push_back(point_field(column("eval_loss"), &AdamPoint::eval_loss));
  if (result.text)
    std::swap(fields.back(), *std::ranges::find(fields, "test_accuracy", [](const Field<AdamRow>& field) {
                return field.column.name;
              }));
  fields.back().column.is_idle = fields.back().column.detail = true;
  if (!is_summary) return;
  fields.push_back({column("suggested_spec"), [](const AdamRow& row) {
                      return suggested_spec(*row.result, *row.size, row.run->optimizer);
                    }});
  // The finding gives it.
  fields.back().column.is_idle = true;
}

Table table_of_runs(const AdamResult& result, bool last_only, const std::vector<Field<AdamRow>>& own_fields) {
  using Row = const AdamRow&;
  const auto owner = std::make_shared<const AdamResult>(result);
  std::vector<AdamRow> rows;
  for (const SizeComparison& size : owner->sizes) {
    for (const OptimizerRun& run : size.runs) {
      for (const AdamPoint& point : run.points) {
        if (run.optimizer < result.shown_optimizers && (!last_only || &point == &run.points.back()))
          rows.push_back({owner.get(), &size, &run, &point});
      }
    }
  }
  // A summary keeps the optimizers of one seed in adjacent rows.
  if (last_only)
    std::ranges::stable_sort(rows, {}, [](Row row) { return std::pair(row.size, row.run->seed); });
  std::vector<Field<AdamRow>> fields = {
      {column("problem"), [owner](Row) { return owner->problem->name; }},
      {column("optimizer"), [](Row row) { return row.result->optimizers[row.run->optimizer].spec; }},
      {column("params"), [](Row row) { return count_cell(row.size->parameters); }},
      {column("seed"), [](Row row) { return seed_cell(row.run->seed); }}};
  fields.insert(fields.end(), own_fields.begin(), own_fields.end());
  fields.push_back({column("status"), [](Row row) {
                      return run_status(row.run->diverged_at <= row.point->step ? row.run->diverged_at
                                                                                : std::nullopt);
                    }});
  fields.push_back({column("backend"), [](Row row) { return row.result->backend; }});
  if (!result.is_from_version_1()) add_later_fields(result, last_only, fields);
  Table table = make_table(std::move(rows), std::move(fields));
  const SizeComparison& size = result.sizes.front();
  const std::map<std::string, bool> is_detail = {{"params", result.sizes.size() == 1},
                                                 {"seed", size.runs.size() == result.optimizers.size()},
                                                 {"loss", !size.runs[0].points[0].loss},
                                                 {"test_accuracy", !size.runs[0].points[0].test_accuracy},
                                                 {"max_abs_weight", last_only},
                                                 {"param_bytes", true},
                                                 {"m_bytes", true},
                                                 {"v_bytes", true},
                                                 {"overhead_bytes", true},
                                                 {"status", last_only}};
  for (Column& shown : table.columns)
    shown.detail = is_detail.contains(shown.name) ? is_detail.at(shown.name) : shown.detail;
  return table;
}

std::string course_statement(const AdamResult& result, const SizeComparison& size, std::size_t optimizer) {
  const std::vector<const OptimizerRun*> runs = size.runs_of(optimizer);
  if (first_divergence(runs)) return divergence_statement(runs);
  std::string end;
  if (const std::vector<Spread> accuracy = spread_over_seeds(runs, &AdamPoint::test_accuracy);
      !accuracy.empty()) {
    end = percent(accuracy.back().mean) + " test accuracy";
  } else if (result.text) {
    const std::vector<Spread> held_out = spread_over_seeds(runs, &AdamPoint::eval_loss);
    end = held_out.empty() ? "" : fmt::format("a held-out loss of {:.3f}", held_out.back().mean);
  } else if (const std::vector<Spread> loss = spread_over_seeds(runs, &AdamPoint::loss); !loss.empty()) {
    end = fmt::format("a loss of {:.4g}", loss.back().mean);
  }
  if (optimizer == result.baseline) return end.empty() ? "is the baseline" : "reaches " + end;
  bool drifts = false;
  double drift = 0;
  double ratio = 0;
  double gap = -HUGE_VAL;
  for (const OptimizerRun* run : runs) {
    if (!run->points.back().drift) return "outlasts 32-bit, which diverged,";
    drifts = drifts || verdict_of(result, size, *run) == "drifts";
    drift = std::max(drift, *run->points.back().drift);
    gap = std::max(gap, loss_gap(result, size, *run));
    ratio = std::max(ratio, weight_ratio(result, size, *run));
  }
  std::vector<std::string> facts = {(runs.size() > 1 ? "worst drift " : "drift ") + three_digits(drift)};
  if (ratio > kMostTrackingWeightRatio)
    facts.push_back("weights up to " + three_digits(ratio) + "× as large");
  if (!end.empty()) facts.push_back(end);
  if (result.text && gap > kMostTrackingLossGap)
    facts.push_back(fmt::format("{}{:.3f} above 32-bit", runs.size() > 1 ? "up to " : "", gap));
  if (!result.is_complete) return "has no verdict yet (" + join(facts, ", ") + ")";
  return (drifts ? "drifts (" : "tracks 32-bit (") + join(facts, ", ") + ")";
}

}  // namespace

Table adam_table(const AdamResult& result) {
  return table_of_runs(result, false,
                       {{column("step"), [](const AdamRow& row) { return count_cell(row.point->step); }},
                        point_field(column("loss"), &AdamPoint::loss),
                        point_field(column("test_accuracy"), &AdamPoint::test_accuracy),
                        point_field(column("drift"), &AdamPoint::drift),
                        point_field(column("max_abs_weight"), &AdamPoint::max_abs_weight),
                        point_field(column("v_zero_share"), &AdamPoint::v_zero_share)});
}

Table adam_summary_table(const AdamResult& result) {
  using Row = const AdamRow&;
  return table_of_runs(
      result, true,
      {{column("steps"), [](Row row) { return count_cell(row.result->steps); }},
       {column("verdict"), [](Row row) { return verdict_of(*row.result, *row.size, *row.run); }},
       point_field(column("loss"), &AdamPoint::loss),
       point_field(column("test_accuracy"), &AdamPoint::test_accuracy),
       point_field(column("drift"), &AdamPoint::drift),
       point_field(column("max_abs_weight"), &AdamPoint::max_abs_weight),
       {column("first_nonfinite_step"), [](Row row) { return step_cell(row.run->first_nonfinite_step); }},
       {column("diverged_step"), [](Row row) { return step_cell(row.run->diverged_at); }},
       {column("state_saving_pct"), [](Row row) { return row.cost().state_saving; }},
       {column("total_saving_pct"), [](Row row) { return row.cost().total_saving; }},
       {column("meets_target"),
        [](Row row) { return row.cost().state_saving >= kStateSavingTarget ? "yes" : "no"; }},
       {column("step_seconds"), [](Row row) { return optional_cell(row.cost().step_seconds); }},
       {column("time_ratio"), [](Row row) { return optional_cell(row.cost().time_ratio); }},
       {column("saving_per_slowdown"),
        [](Row row) { return optional_cell(row.cost().saving_per_slowdown()); }},
       {column("param_bytes"), [](Row row) { return count_cell(row.cost().parameter_bytes); }},
       {column("m_bytes"), [](Row row) { return count_cell(row.cost().state.m_bytes); }},
       {column("v_bytes"), [](Row row) { return count_cell(row.cost().state.v_bytes); }},
       {column("overhead_bytes"), [](Row row) { return count_cell(row.cost().state.overhead_bytes); }},
       {column("state_bytes"), [](Row row) { return count_cell(row.cost().state.total()); }},
       {column("total_bytes"),
        [](Row row) { return count_cell(row.cost().state.total() + row.cost().parameter_bytes); }}});
}

std::vector<std::string> adam_verdicts(const AdamResult& result, const SizeComparison& size) {
  std::vector<std::string> sentences;
  for (std::size_t i = 0; i < result.shown_optimizers; ++i) {
    const OptimizerCost cost(result, size, i);
    if (i != result.baseline && cost.state.m_bytes == size.states[result.baseline].m_bytes) {
      sentences.push_back(
          result.optimizers[i].spec +
          " equals 32-bit here, because every tensor is kept, too small, or not whole blocks.");
      continue;
    }
    std::string sentence = result.optimizers[i].spec + " " + course_statement(result, size, i);
    if (i != result.baseline && !first_divergence(size.runs_of(i))) {
      sentence += fmt::format(" and saves {:.1f} % of the state", cost.state_saving) +
                  (cost.time_ratio ? fmt::format(", at {:.2g}× the step time", *cost.time_ratio) : "");
    }
    if (const std::string spec = suggested_spec(result, size, i); !spec.empty())
      sentence += ". Some tensors suffer far more than the rest; try " + printable(spec);
    sentences.push_back(sentence + ".");
  }
  return sentences;
}

}  // namespace quantscope
