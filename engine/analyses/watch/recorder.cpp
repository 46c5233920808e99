#include "engine/analyses/watch/recorder.h"

#include <algorithm>

#include "engine/analyses/adam/adam_state.h"
#include "engine/analyses/gradients/ste_probe.h"
#include "engine/analyses/model/analyze_command.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

// Gathers a record from the commands' tables.
class RecordBuilder {
 public:
  // Adds a series for each row of `totals`. Both tables name it in the column `variant`.
  void add(const std::string& metric, const char* variant, const Table& totals, const Table& rows) {
    for (std::size_t total = 0; total < totals.rows; ++total) {
      WatchSeries& series = series_.emplace_back(WatchSeries{
          metric, totals.text(total, variant), totals.number(total, metric), totals.text(total, "verdict")});
      for (std::size_t row = 0; row < rows.rows; ++row) {
        if (rows.text(row, variant) != series.variant || rows.text(row, "kept") == "yes") continue;
        const double value = rows.number(row, metric);
        if (std::isnan(value)) continue;
        const auto [place, is_new] = places_.emplace(rows.text(row, "tensor"), names_.size());
        if (is_new) names_.push_back(place->first);
        series.values.resize(names_.size(), NAN);
        series.values[place->second] = value;
      }
    }
  }

  WatchRecord finish(Count step, Words warnings) {
    for (WatchSeries& series : series_) series.values.resize(names_.size(), NAN);
    return {step, std::make_shared<const Words>(std::move(names_)), std::move(series_), std::move(warnings)};
  }

 private:
  std::map<std::string, std::size_t> places_;
  Words names_;
  std::vector<WatchSeries> series_;
};

}  // namespace

Recorder::Options::Options()
    : formats(parse_formats({"nf4", "int8:block=row"})), optimizers(parse_optimizers({"adam8-bnb"})) {}

OptionFields Recorder::Options::fields() {
  return OptionFields{option(formats, "format", "", ""), optimizer_field(optimizers, ""), delta_field()} +
         shared_fields("", "", "") + rule_fields(rules) + engine.fields();
}

Recorder::Recorder(const std::filesystem::path& log, const Arguments& arguments)
    : options_(options_from<Options>(arguments)),
      estimators_(options_.chosen(parse_estimators({"lsq-paper"}))),
      writer_(log) {}

void Recorder::record(Count step, Count run_start, const std::shared_ptr<const TensorSource>& weights,
                      const std::shared_ptr<const TensorSource>& state, double epsilon,
                      const JobControl& control) {
  Context context;
  context.control = control;
  context.open.source = weights;
  RecordBuilder record;
  Words warnings;

  const ModelResult model = measure_model({.rules = options_.rules, .engine = options_.engine},
                                          {options_.formats.begin(), options_.formats.end()}, context);
  const Table totals = summary_table(model, Grouping::none);
  record.add("sqnr_db", "format", totals, model_table(model));
  for (std::size_t row = 0; row < totals.rows; ++row) {
    if (const double share = totals.number(row, "covered_share"); share < 1)
      warnings.push_back("The SQNR of " + totals.text(row, "format") + " rests on " + percent(share) +
                         " of the weights.");
  }
  const auto has_nonfinite = [](const auto& tensor) {
    return std::ranges::any_of(tensor->formats, [](const FormatResult& result) {
      return result.metrics && result.metrics->sums.nonfinite > 0;
    });
  };
  if (const auto broken = std::ranges::find_if(model.tensors, has_nonfinite); broken != model.tensors.end())
    warnings.push_back("Some weights are not finite, first in " + (*broken)->info->name +
                       ". The figures leave them out.");

  const ProbeResult probe = probe_source(
      weights, {.estimators = estimators_, .settings = options_.settings, .rules = options_.rules},
      options_.start(context, options_.engine, estimators_));
  record.add("dead_share", "estimator", probe_summary_table(probe), probe_table(probe));

  if (find_moment_pairs(state->catalog(), options_.rules).empty()) {
    warnings.emplace_back("The optimizer has no moments like Adam's, so their risk is not measured.");
  } else {
    const StateResult moments =
        analyze_state(state, {options_.optimizers, epsilon, options_.rules}, context.start(options_.engine));
    for (const char* metric : {"update_error", "v_zero_share"})
      record.add(metric, "optimizer", state_summary_table(moments), state_table(moments));
    for (const Notice& warning : state_warnings(moments)) warnings.push_back(warning.text);
    if (const Notice* caveat = find_notice(state->catalog().notes, NoticeKind::caveat))
      warnings.push_back(caveat->text);
  }
  writer_.append(record.finish(step, std::move(warnings)), run_start);
}

}  // namespace quantscope
