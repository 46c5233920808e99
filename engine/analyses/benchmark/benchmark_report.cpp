#include "engine/analyses/benchmark/benchmark_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/analyses/columns.h"

#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/formats/optimizers.h"
#include "engine/formats/registry.h"
#include "engine/io/text/csv_reader.h"

namespace quantscope {
namespace {

// Returns the variant's canonical spelling, or the variant unchanged if this version cannot parse it.
std::string canonical_variant(const BenchmarkCase& work) {
  try {
    if (work.kernel == "adam") return parse_optimizer(work.variant).canonical;
    return work.kernel == "ste" ? lower_case(work.variant) : FormatSpec::parse(work.variant).text();
  } catch (const Error&) {
    return work.variant;
  }
}

std::string speed_statement(const BenchmarkRows& rows, const std::string& backend) {
  // The sentence is about the largest size on the most threads, and the kernel that is furthest from its
  // limit.
  const auto rank = [&](const BenchmarkRow& row) {
    return std::tuple(row.work.backend == backend, row.work.elements, row.work.threads, -row.limit_share);
  };
  const BenchmarkRow& row = *std::ranges::max_element(rows, {}, rank);
  const BenchmarkCase& work = row.work;
  const std::string setting =
      fmt::format("On {}, with {} values{}", backend, short_count(work.elements),
                  row.with_transfer_seconds ? "" : " and " + counted(work.threads, "thread"));
  if (work.variant.empty())
    return fmt::format("{}, {} moves {:.3g} GB/s.", setting, work.kernel, row.gb_per_second);
  return fmt::format(
      "{}, every kernel reaches at least {} of the memory limit: {} {} moves {:.1f} GB/s, and a plain {} "
      "{:.1f}.",
      setting, percent(row.limit_share), work.variant, work.kernel, row.gb_per_second,
      limit_kernel(work.kernel), row.limit_gb_per_second());
}

std::string comparison_statement(const BenchmarkRows& rows, const Baseline& baseline) {
  double log_sum = 0;
  Count matched = 0;
  for (const BenchmarkRow& row : rows) {
    if (const std::optional<double> earlier = baseline_seconds(baseline, row.work)) {
      log_sum += std::log(*earlier / row.seconds.median);
      ++matched;
    }
  }
  if (matched == 0)
    return "The earlier report has none of these combinations of kernel, format, backend, threads and size.";
  return fmt::format("Over {} in common, this run is {:.2f}× as fast as the earlier report (geometric mean).",
                     counted(matched, "timing"), std::exp(log_sum / static_cast<double>(matched)));
}

}  // namespace

std::string benchmark_finding(const BenchmarkRows& rows, const std::optional<Baseline>& baseline) {
  std::vector<std::string> seen;
  std::vector<std::string> sentences;
  for (const BenchmarkRow& row : rows) {
    if (std::ranges::find(seen, row.work.backend) != seen.end()) continue;
    seen.push_back(row.work.backend);
    sentences.push_back(speed_statement(rows, row.work.backend));
  }
  if (baseline) sentences.push_back(comparison_statement(rows, *baseline));
  return join(sentences, " ");
}

Baseline read_baseline(const std::filesystem::path& path) {
  const CsvColumns report(path, {"kernel", "variant", "backend", "threads", "elements", "median_seconds"},
                          "a QuantScope benchmark report");
  Baseline baseline;
  for (std::size_t row = 0; row < report.rows(); ++row) {
    BenchmarkCase work{lower_case(report.text(row, "kernel")), report.text(row, "variant"),
                       lower_case(report.text(row, "backend")), report.count(row, "threads"),
                       report.count(row, "elements")};
    work.variant = canonical_variant(work);
    baseline[work] = report.positive_number(row, "median_seconds");
  }
  return baseline;
}

std::optional<double> baseline_seconds(const Baseline& baseline, BenchmarkCase work) {
  work.variant = canonical_variant(work);
  const auto found = baseline.find(work);
  return found != baseline.end() ? std::optional(found->second) : std::nullopt;
}

Table benchmark_table(BenchmarkRows rows, const std::optional<Baseline>& baseline) {
  using Row = const BenchmarkRow&;
  std::vector<Field<BenchmarkRow>> fields = {
      {column("kernel"), [](Row row) { return row.work.kernel; }},
      {column("variant"), [](Row row) { return row.work.variant; }},
      {column("backend"), [](Row row) { return row.work.backend; }},
      {column("device"), [](Row row) { return row.device; }},
      {column("threads"), [](Row row) { return count_cell(row.work.threads); }},
      {column("elements"), [](Row row) { return count_cell(row.work.elements); }},
      {column("repeats"), [](Row row) { return count_cell(row.repeats); }},
      {column("median_seconds"), [](Row row) { return row.seconds.median; }},
      {column("min_seconds"), [](Row row) { return row.seconds.least; }},
      {column("max_seconds"), [](Row row) { return row.seconds.most; }},
      {column("elements_per_second"),
       [](Row row) { return static_cast<double>(row.work.elements) / row.seconds.median; }},
      {column("gb_per_second"), [](Row row) { return row.gb_per_second; }},
      {column("limit_share"), [](Row row) { return row.limit_share; }},
      {column("with_transfer_seconds"), [](Row row) { return optional_cell(row.with_transfer_seconds); }},
      {column("processor"), [](Row row) { return row.processor; }},
      {column("vector_width"), [](Row row) { return row.vector_width; }},
      {column("card"), [](Row row) { return row.gpu; }},
      {column("version"), [](Row row) { return row.version; }}};
  if (baseline) {
    const auto earlier = [known = *baseline](Row row) { return baseline_seconds(known, row.work); };
    fields.push_back(
        {column("baseline_seconds"), [earlier](Row row) { return optional_cell(earlier(row)); }});
    fields.push_back({column("speedup"), [earlier](Row row) {
                        const std::optional<double> seconds = earlier(row);
                        return seconds ? Cell(*seconds / row.seconds.median) : Cell();
                      }});
  }
  const bool has_transfers =
      std::any_of(rows.begin(), rows.end(), [](Row row) { return row.with_transfer_seconds.has_value(); });
  for (auto& [shown, value] : fields) {
    if (shown.name == "backend" || shown.name == "elements") shown.detail = false;
    if (shown.name == "with_transfer_seconds") shown.detail = !has_transfers;
  }
  return make_table(std::move(rows), std::move(fields));
}

BenchmarkRows benchmark_rows(const Table& table) {
  BenchmarkRows rows;
  for (std::size_t row = 0; row < table.rows; ++row) {
    const auto text = [&](const char* column) { return table.text(row, column); };
    const auto number = [&](const char* column) { return table.number(row, column); };
    const auto count = [&](const char* column) {
      return number(column) > 0 ? static_cast<Count>(std::min(number(column), 0x1p63)) : 0;
    };
    rows.push_back(
        {.work = {text("kernel"), text("variant"), text("backend"), count("threads"), count("elements")},
         .device = text("device"),
         .processor = text("processor"),
         .vector_width = text("vector_width"),
         .gpu = text("card"),
         .version = text("version"),
         .repeats = count("repeats"),
         .seconds = {number("median_seconds"), number("min_seconds"), number("max_seconds")},
         .with_transfer_seconds = number_in(table.at(row, "with_transfer_seconds")),
         .gb_per_second = number("gb_per_second"),
         .limit_share = number("limit_share")});
  }
  return rows;
}

}  // namespace quantscope
