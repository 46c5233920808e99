#include "engine/analyses/tensor/sweeps.h"

#include <algorithm>
#include <map>

#include "engine/analyses/columns.h"
#include "engine/analyses/model/model_analysis.h"
#include "engine/formats/registry.h"
#include "engine/quantize/absmax_scan.h"
#include "engine/quantize/measure.h"

namespace quantscope {
namespace {

std::vector<ErrorMetrics> measure_all(const TensorView& view, const std::vector<Trial>& trials,
                                      Execution& execution) {
  execution.expect(view.size() * passes_needed(view, trials, execution.backend()));
  return measure(view, trials, execution);
}

// Returns the format at its own block length and at a series of others, by rising length.
std::vector<Trial> block_variants(const Format& format, const TensorView& view) {
  constexpr Count kShortest = 8;
  constexpr Count kFineUpTo = 1024;
  FormatSpec spec = FormatSpec::parse(format.canonical);
  const std::string key = format.block_kind() == BlockRule::Kind::group ? "group" : "block";
  std::vector<std::string> blocks;
  for (const OptionInfo& option : spec.entry->options) {
    if (option.key == "block" && key == "block") blocks = option.words;
  }
  for (Count block = kShortest; block < 8 * view.size(); block *= block < kFineUpTo ? 2 : 8) {
    blocks.push_back(std::to_string(block));
  }

  std::map<Count, Format> by_length = {{format.block_length(view.size(), view.columns()), format}};
  for (const std::string& block : blocks) {
    spec.values[key] = block;
    const Format variant = parse_format(spec.text());
    by_length.emplace(variant.block_length(view.size(), view.columns()), variant);
  }
  std::vector<Trial> trials;
  trials.reserve(by_length.size());
  for (const auto& [length, variant] : by_length) trials.push_back({variant});
  return trials;
}

}  // namespace

std::vector<BlockPoint> block_sweep(const InspectedTensor& tensor, Execution& execution) {
  const TensorView& view = tensor.view();
  const std::vector<Trial> trials = block_variants(tensor.format(), view);
  const std::vector<ErrorMetrics> metrics = measure_all(view, trials, execution);
  std::vector<BlockPoint> points;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const Format& format = trials[i].format;
    points.push_back({format.spec, format.block_length(view.size(), view.columns()),
                      stored_size(format, view.size(), view.columns()).total(), metrics[i]});
  }
  return points;
}

Table block_table(std::vector<BlockPoint> points) {
  using Row = const BlockPoint&;
  std::vector<Field<BlockPoint>> fields = {
      {column("format"), [](Row row) { return row.spec; }},
      {column("block"), [](Row row) { return count_cell(row.block); }},
      {column("bits_per_weight"),
       [](Row row) { return optional_cell(bits_per_weight(row.bytes, row.metrics.elements)); }},
      {column("bytes"), [](Row row) { return count_cell(row.bytes); }}};
  add_metric_fields(fields, {"sqnr_db", "median_row_sqnr_db"}, [](Row row) { return &row.metrics; });
  return make_table(std::move(points), std::move(fields));
}

std::vector<ClipPoint> clipping_sweep(const InspectedTensor& tensor, Execution& execution) {
  constexpr int kSteps = 16;
  const TensorView& view = tensor.view();
  double absmax = 0;
  execution.expect(view.size());
  scan_block_absmax(view, {{view.size()}}, execution,
                    [&](std::size_t, auto batch) { absmax = batch.front(); });
  if (absmax == 0) return {};

  const double lowest = std::min(absmax / 4, tensor.metrics(execution).rms().value_or(absmax));
  std::vector<Trial> trials;
  for (int step = kSteps; step >= 0; --step) {
    trials.push_back(
        {tensor.format(), static_cast<float>(absmax * std::pow(lowest / absmax, 1.0 * step / kSteps))});
  }
  const std::vector<ErrorMetrics> metrics = measure_all(view, trials, execution);
  std::vector<ClipPoint> points;
  points.reserve(trials.size());
  for (std::size_t i = 0; i < trials.size(); ++i) points.push_back({trials[i].clip, metrics[i]});
  return points;
}

Table clipping_table(std::vector<ClipPoint> points) {
  std::vector<Field<ClipPoint>> fields = {
      {column("threshold"), [](const ClipPoint& point) { return float_cell(point.threshold); }}};
  add_metric_fields(fields, {"sqnr_db", "median_row_sqnr_db", "zeroed_share", "max_abs_error"},
                    [](const ClipPoint& point) { return &point.metrics; });
  return make_table(std::move(points), std::move(fields));
}

}  // namespace quantscope
