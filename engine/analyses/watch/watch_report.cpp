#include "engine/analyses/watch/watch_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/analyses/columns.h"
#include "engine/analyses/watch/watch_command.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

// The series of one variant, such as an optimizer, share a row. Without a tensor, it holds their totals.
struct WatchRow {
  const WatchRecord* record;
  const WatchSeries* first;
  std::optional<std::size_t> tensor;
};

const WatchSeries* find_watched(const WatchRecord& record, const std::string& metric,
                                const std::string& variant) {
  const auto found = std::ranges::find_if(record.series, [&](const WatchSeries& series) {
    return series.metric == metric && series.variant == variant;
  });
  return found != record.series.end() ? &*found : nullptr;
}

std::optional<std::size_t> place_in_record(const WatchRecord& record, const std::string& tensor) {
  const auto found = std::ranges::find(*record.tensors, tensor);
  return found != record.tensors->end() ? std::optional<std::size_t>(found - record.tensors->begin())
                                        : std::nullopt;
}

// Only for the SQNR is a higher value better.
std::optional<std::size_t> worst_watched(const WatchSeries& series) {
  const double sign = series.metric == "sqnr_db" ? -1 : 1;
  std::optional<std::size_t> worst;
  for (std::size_t i = 0; i < series.values.size(); ++i) {
    if (!std::isnan(series.values[i]) && (!worst || sign * series.values[i] > sign * series.values[*worst]))
      worst = i;
  }
  return worst;
}

void add_watch_rows(const WatchRecord& record, std::optional<std::size_t> tensor,
                    std::vector<WatchRow>& rows) {
  for (const WatchSeries& series : record.series) {
    if (series.metric != "v_zero_share" && !(tensor && std::isnan(series.values[*tensor])))
      rows.push_back({&record, &series, tensor});
  }
}

Table table_of_watch_rows(const SharedWatchLog& log, std::vector<WatchRow> rows, bool has_totals) {
  using Row = const WatchRow&;
  // The first field keeps the log alive.
  std::vector<Field<WatchRow>> fields = {
      {column("step"), [log](Row row) { return count_cell(row.record->step); }}};
  if (!has_totals)
    fields.push_back({column("tensor"), [](Row row) { return (*row.record->tensors)[*row.tensor]; }});
  Column variant = column("variant");
  variant.help = "The format, the estimator or the optimizer that the row is of";
  fields.push_back({variant, [](Row row) { return row.first->variant; }});
  for (const std::string& metric : kWatchedMetrics) {
    fields.push_back({column(metric), [metric](Row row) {
                        const bool is_own = metric == row.first->metric ||
                                            (metric == "v_zero_share" && row.first->metric == "update_error");
                        const WatchSeries* series = find_watched(*row.record, metric, row.first->variant);
                        if (!is_own || series == nullptr) return Cell();
                        return defined_cell(row.tensor ? series->values[*row.tensor] : series->total);
                      }});
  }
  if (has_totals) {
    Column verdict = column("verdict");
    verdict.help = "safe, doubtful or unsafe, by the error of the updates after one encoding";
    Column worst = column("worst_tensor");
    worst.help = "The tensor with the lowest SQNR, the most dead values or the largest update error";
    fields.push_back({verdict, [](Row row) { return row.first->verdict; }});
    fields.push_back({worst, [](Row row) {
                        const std::optional<std::size_t> place = worst_watched(*row.first);
                        return place ? Cell((*row.record->tensors)[*place]) : Cell();
                      }});
  }
  return make_table(std::move(rows), std::move(fields));
}

std::string watched_text(const std::string& metric, double value) {
  return metric == "sqnr_db" ? fmt::format("{:.2f} dB", value) : percent(value);
}

std::string watched_sentence(const WatchLog& log, const WatchSeries& series) {
  const WatchRecord& first = log.records.front();
  const WatchRecord& last = log.records.back();
  const char* pattern = series.metric == "sqnr_db"      ? "{} has an SQNR of {}"
                        : series.metric == "dead_share" ? "{} passes no gradient to {} of the weights"
                                                        : "{} would change the updates by {}";
  std::string text = fmt::format(fmt::runtime(pattern), printable(series.variant),
                                 watched_text(series.metric, series.total));
  const WatchSeries* before = find_watched(first, series.metric, series.variant);
  if (before != nullptr && before != &series && !std::isnan(before->total))
    text += fmt::format(" ({} at step {})", watched_text(series.metric, before->total),
                        with_thousands(first.step));
  if (const std::optional<std::size_t> worst = worst_watched(series))
    text += fmt::format("; the worst is {}, at {}", printable((*last.tensors)[*worst]),
                        watched_text(series.metric, series.values[*worst]));
  if (series.verdict.empty()) return text + ".";
  const auto unsafe = std::ranges::count_if(log.records, [&](const WatchRecord& record) {
    const WatchSeries* then = find_watched(record, series.metric, series.variant);
    return then != nullptr && then->verdict == "unsafe";
  });
  text += ". Verdict: " + printable(series.verdict);
  if (unsafe > 0 && series.verdict != "unsafe") text += " now, but unsafe in " + counted(unsafe, "record");
  return text + ".";
}

XyPlot watched_plot(const WatchLog& log, const std::string& metric, const std::string& tensor) {
  const bool is_share = metric != "sqnr_db";
  XyPlot plot{.x = {"Step", PlotAxis::Scale::whole},
              .y = {is_share ? column(metric).title + " (%)" : "SQNR (dB)"},
              .y_from_zero = is_share,
              .placeholder = "The log has no such figure."};
  const Series::Kind kind = log.records.size() > 40 ? Series::Kind::line : Series::Kind::dotted_line;
  Words variants;
  for (const WatchSeries& latest : log.records.back().series) {
    if (std::ranges::count(variants, latest.variant) == 0) variants.push_back(latest.variant);
    if (latest.metric != metric) continue;
    const auto colour =
        static_cast<std::size_t>(std::ranges::find(variants, latest.variant) - variants.begin());
    Series total{printable(latest.variant), kind, colour};
    Series own{.name = total.name + ", one tensor", .kind = kind, .colour = colour, .dashed = true};
    for (const WatchRecord& record : log.records) {
      const WatchSeries* series = find_watched(record, metric, latest.variant);
      if (series == nullptr) continue;
      const auto add = [&](Series& line, double value) {
        if (!std::isnan(value))
          line.points.push_back({static_cast<double>(record.step), is_share ? 100 * value : value});
      };
      add(total, series->total);
      if (const std::optional<std::size_t> place = place_in_record(record, tensor))
        add(own, series->values[*place]);
    }
    for (Series* line : {&total, &own}) {
      if (!line->points.empty()) plot.series.push_back(std::move(*line));
    }
  }
  return plot;
}

}  // namespace

Table watch_step_table(const SharedWatchLog& log, const std::optional<std::string>& tensor) {
  std::vector<WatchRow> rows;
  for (const WatchRecord& record : log->records) {
    const std::optional<std::size_t> place = tensor ? place_in_record(record, *tensor) : std::nullopt;
    if (place || !tensor) add_watch_rows(record, place, rows);
  }
  return table_of_watch_rows(log, std::move(rows), !tensor);
}

Table watch_tensor_table(const SharedWatchLog& log, bool is_last_only) {
  std::vector<WatchRow> rows;
  for (const WatchRecord& record : log->records) {
    if (is_last_only && &record != &log->records.back()) continue;
    for (std::size_t tensor = 0; tensor < record.tensors->size(); ++tensor)
      add_watch_rows(record, tensor, rows);
  }
  return table_of_watch_rows(log, std::move(rows), false);
}

std::string watch_finding(const WatchLog& log) {
  Words lines = {fmt::format("At step {}, after {}:", with_thousands(log.records.back().step),
                             counted(log.records.size(), "record"))};
  for (const WatchSeries& series : log.records.back().series) {
    if (series.metric != "v_zero_share" && std::ranges::count(kWatchedMetrics, series.metric) > 0 &&
        !std::isnan(series.total))
      lines.push_back(watched_sentence(log, series));
  }
  if (lines.size() == 1) lines.emplace_back("No figure is finite, as happens when a run has diverged.");
  return join(lines, "\n");
}

std::vector<Figure> watch_figures(const WatchLog& log, const std::optional<std::string>& tensor,
                                  const std::string& title) {
  constexpr std::array kTitles = {"Quantization error over training", "Weights that get no gradient",
                                  "Error of the updates with low-precision state",
                                  "Second moments lost to zero"};
  const WatchRecord& last = log.records.back();
  std::vector<Figure> figures;
  for (std::size_t i = 0; i < kWatchedMetrics.size(); ++i) {
    const std::string& metric = kWatchedMetrics[i];
    const auto series = std::ranges::find(last.series, metric, &WatchSeries::metric);
    const std::optional<std::size_t> worst =
        series != last.series.end() ? worst_watched(*series) : std::nullopt;
    const std::string shown = tensor.value_or(worst ? (*last.tensors)[*worst] : "");
    figures.push_back({metric, kTitles[i], shown.empty() ? title : title + " · dashed: " + printable(shown),
                       watched_plot(log, metric, shown)});
  }
  return figures;
}

}  // namespace quantscope
