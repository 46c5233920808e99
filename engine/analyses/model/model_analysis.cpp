#include "engine/analyses/model/model_analysis.h"

#include <algorithm>

#include "engine/analyses/columns.h"
#include "engine/checkpoints/other_checkpoint.h"
#include "engine/core/text.h"
#include "engine/quantize/difference.h"
#include "engine/quantize/measure.h"

namespace quantscope {
namespace {

class TensorAnalysis {
 public:
  TensorAnalysis(const TensorSource& source, const SelectedTensor& selected, const ModelRequest& options)
      : source_(source), selected_(selected), options_(options) {}

  // Returns the number of values that will be read, counting each pass.
  [[nodiscard]] Count work(const Backend& backend) const {
    const std::vector<FormatResult> results = known(backend);
    Count passes = 0;
    for (const Filter& is_due : {Filter(is_open), lacks_weights()}) {
      if (std::ranges::any_of(results, is_due))
        passes += other() != nullptr ? 1 : passes_needed(view(), trials_for(results, is_due), backend);
    }
    return info().elements * passes;
  }

  TensorResult run(Execution& execution) const {
    source_.check_unchanged(selected_.index);
    TensorResult result{&info(), selected_, known(execution.backend())};
    if (options_.importance && info().has_values())
      result.unweighted = options_.importance->obstacle(selected_.index, view());
    add_metrics(result.formats, execution);
    add_weighted(result.formats, execution);
    return result;
  }

 private:
  using Filter = std::function<bool(const FormatResult&)>;
  [[nodiscard]] const TensorInfo& info() const { return source_.catalog().tensors[selected_.index]; }
  [[nodiscard]] TensorView view() const { return {source_, selected_.index, selected_.axis}; }

  static bool is_open(const FormatResult& result) { return !result.metrics && result.obstacle.empty(); }

  [[nodiscard]] Filter lacks_weights() const {
    const bool is_covered =
        options_.importance && info().has_values() && options_.importance->covers(selected_.index, view());
    return [is_covered](const FormatResult& result) {
      return is_covered && !result.weighted && result.obstacle.empty();
    };
  }

  [[nodiscard]] const OtherCheckpoint* other() const { return options_.candidates.front().other(); }
  [[nodiscard]] TensorView other_view() const { return other()->view(selected_.index, selected_.axis); }

  void add_metrics(std::vector<FormatResult>& results, Execution& execution) const {
    if (std::ranges::none_of(results, is_open)) return;
    const std::vector<ErrorMetrics> measured =
        other() != nullptr ? std::vector{measure_difference(view(), other_view(), execution)}
                           : measure(view(), trials_for(results, is_open), execution);
    for (std::size_t i = 0, next = 0; i < results.size(); ++i) {
      if (!is_open(results[i])) continue;
      if (options_.cache != nullptr)
        options_.cache->plain.store({selected_, options_.candidates[i].key(), execution.backend()},
                                    measured[next]);
      results[i].metrics = measured[next++];
    }
  }

  void add_weighted(std::vector<FormatResult>& results, Execution& execution) const {
    const Filter is_due = lacks_weights();
    const std::optional<ViewWeights> weights = std::ranges::none_of(results, is_due)
                                                   ? std::nullopt
                                                   : options_.importance->weights(selected_.index, view());
    if (!weights) return;
    const std::vector<PlainAndWeighted> measured =
        other() != nullptr
            ? std::vector{measure_weighted_difference(view(), other_view(), *weights, execution)}
            : measure_weighted(view(), trials_for(results, is_due), *weights, execution);
    for (std::size_t i = 0, next = 0; i < results.size(); ++i) {
      if (!is_due(results[i])) continue;
      if (options_.cache != nullptr)
        options_.cache->weighted.store(
            {selected_, options_.candidates[i].key(), execution.backend(), options_.importance},
            measured[next]);
      results[i].weighted = measured[next++].weighted;
    }
  }

  [[nodiscard]] FormatResult unmeasured(const Candidate& candidate) const {
    if (candidate.other() != nullptr) {
      const TensorInfo* other = candidate.other()->match(selected_.index);
      const bool is_stored = other != nullptr && other->shape == info().shape;
      return {.bytes = is_stored ? other->bytes : 0,
              .obstacle = candidate.other()->obstacle(selected_.index, info()),
              .is_stored = is_stored};
    }
    if (!info().has_values()) return {.bytes = info().bytes, .obstacle = obstacle(info())};
    const Format& format = *candidate.format();
    const Count columns = view().columns();
    if (std::string problem = format.obstacle(columns); !problem.empty())
      return {.bytes = info().bytes, .obstacle = std::move(problem)};
    return {.bytes = stored_size(format, info().elements, columns).total(),
            .joins_axes = joins_axes(format, view())};
  }

  // Returns what is known without reading values: sizes, obstacles and cached metrics.
  [[nodiscard]] std::vector<FormatResult> known(const Backend& backend) const {
    std::vector<FormatResult> results;
    for (const Candidate& candidate : options_.candidates) {
      FormatResult& result = results.emplace_back(unmeasured(candidate));
      if (options_.cache == nullptr) continue;
      result.metrics = options_.cache->plain.find({selected_, candidate.key(), backend});
      if (const auto sums =
              options_.cache->weighted.find({selected_, candidate.key(), backend, options_.importance}))
        result.weighted = sums->weighted;
    }
    return results;
  }

  [[nodiscard]] std::vector<Trial> trials_for(const std::vector<FormatResult>& known,
                                              const Filter& is_due) const {
    std::vector<Trial> trials;
    for (std::size_t i = 0; i < known.size(); ++i) {
      if (is_due(known[i])) trials.push_back({*options_.candidates[i].format()});
    }
    return trials;
  }

  const TensorSource& source_;
  SelectedTensor selected_;
  const ModelRequest& options_;
};

}  // namespace

bool joins_axes(const Format& format, const TensorView& view) {
  const Shape& shape = view.info().shape;
  return shape.size() > 2 &&
         !format.obstacle(shape.end()[view.axis() + 1 == std::ssize(shape) ? -2 : -1]).empty();
}

std::string TensorResult::status(std::size_t format) const {
  const std::optional<ErrorMetrics>& metrics = formats[format].metrics;
  if (!metrics) return formats[format].obstacle;
  std::vector<std::string> remarks;
  if (metrics->sums.nonfinite > 0)
    remarks.push_back("non-finite values: " + std::to_string(metrics->sums.nonfinite));
  if (formats[format].joins_axes) remarks.emplace_back(kJoinsAxes);
  if (!selected.counts)
    remarks.push_back("not in the totals: " +
                      (info->remark.empty() ? std::string(name_of(info->kind())) : info->remark));
  if (!unweighted.empty() && !selected.kept) remarks.push_back(unweighted);
  return remarks.empty() ? "ok" : join(remarks, "; ");
}

std::optional<double> TensorResult::counted_sqnr_db(std::size_t format) const {
  const std::optional<ErrorMetrics>& metrics = formats[format].metrics;
  return metrics && !selected.kept ? metrics->sqnr_db() : std::nullopt;
}

std::string ModelResult::backend_of(std::size_t candidate) const {
  const Format* format = candidates[candidate].format();
  return format != nullptr ? backend_for(*format, backend) : backend;
}

Work model_work(const Catalog& catalog, const ModelRequest& options) {
  Work work = work_of(options.candidates);
  work.splits_by_format = true;
  for (const SelectedTensor& tensor : select_tensors(catalog, options.rules).tensors) {
    const TensorInfo& info = catalog.tensors[tensor.index];
    if (info.has_values()) work.add_tensor(info.elements, columns_of(info, tensor.axis));
  }
  return work;
}

ModelResult analyze_model(const std::shared_ptr<const TensorSource>& source, const ModelRequest& options,
                          Execution& execution) {
  const Selection selection = select_tensors(source->catalog(), options.rules);
  ModelResult result{.source = source,
                     .candidates = options.candidates,
                     .selected_tensors = selection.tensors.size(),
                     .notes = source->catalog().notes,
                     .backend = execution.backend().name(),
                     .rules = options.rules,
                     .importance = options.importance};
  if (result.is_comparison())
    std::ranges::copy(options.candidates.front().other()->notes(), std::back_inserter(result.notes));
  result.notes.insert(result.notes.end(), selection.notes.begin(), selection.notes.end());
  if (options.importance)
    result.notes.insert(result.notes.begin(), coverage_note(*options.importance, *source, selection.tensors));
  for (const SelectedTensor& tensor : selection.tensors) {
    execution.expect(TensorAnalysis(*source, tensor, options).work(execution.backend()));
  }
  execution.run_in_order(selection.tensors.size(), [&](Count i) -> Execution::Merge {
    auto tensor = std::make_shared<const TensorResult>(
        TensorAnalysis(*source, selection.tensors[i], options).run(execution));
    return [&, tensor = std::move(tensor)] {
      result.tensors.push_back(tensor);
      if (options.on_tensor) options.on_tensor(result);
    };
  });
  return result;
}

std::optional<double> bits_per_weight(Count bytes, Count elements) {
  if (elements == 0) return std::nullopt;
  return 8 * static_cast<double>(bytes) / static_cast<double>(elements);
}

Table model_table(const ModelResult& result) {
  struct Row {
    const TensorResult* tensor;
    std::size_t format;

    [[nodiscard]] const TensorInfo& info() const { return *tensor->info; }
    [[nodiscard]] const FormatResult& result() const { return tensor->formats[format]; }
    [[nodiscard]] std::optional<double> bits() const {
      return result().is_stored ? bits_per_weight(result().bytes, info().elements) : std::nullopt;
    }
  };
  std::vector<Row> rows;
  for (const auto& tensor : result.tensors) {
    for (std::size_t format = 0; format < result.candidates.size(); ++format)
      rows.push_back({tensor.get(), format});
  }
  const auto owner = std::make_shared<const ModelResult>(result);
  std::vector<Field<Row>> fields = {
      {column("tensor"), [](const Row& row) { return row.info().name; }},
      {column("shape"), [](const Row& row) { return shape_text(row.info().shape); }},
      {column("dtype"), [](const Row& row) { return row.info().stored_type; }},
      {column("elements"), [](const Row& row) { return count_cell(row.info().elements); }},
      {column("axis"), [](const Row& row) { return std::int64_t{row.tensor->selected.axis}; }},
      {column("format"), [owner](const Row& row) { return owner->candidates[row.format].label(); }},
      {column("bits_per_weight"), [](const Row& row) { return optional_cell(row.bits()); }},
      {column("bytes"),
       [](const Row& row) { return row.result().is_stored ? count_cell(row.result().bytes) : Cell(); }},
      {column("compression"),
       [](const Row& row) {
         const double bits = row.bits().value_or(0);
         return bits > 0 ? Cell(32 / bits) : Cell();
       }},
  };
  add_metric_fields(fields,
                    {"mse", "rmse", "mae", "max_abs_error", "sqnr_db", "cosine", "median_row_sqnr_db",
                     "worst_row_sqnr_db", "zeroed_share", "dead_rows", "nonfinite"},
                    [](const Row& row) {
                      const std::optional<ErrorMetrics>& metrics = row.result().metrics;
                      return metrics ? &*metrics : nullptr;
                    });
  if (result.importance) add_weighted_fields(fields, [](const Row& row) { return row.result().weighted; });
  fields.push_back({column("status"), [](const Row& row) { return row.tensor->status(row.format); }});
  fields.push_back({column("kept"), [](const Row& row) { return row.tensor->selected.kept ? "yes" : "no"; }});
  fields.push_back({column("backend"), [owner](const Row& row) { return owner->backend_of(row.format); }});
  return make_table(std::move(rows), std::move(fields));
}

}  // namespace quantscope
