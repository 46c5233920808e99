#include "engine/analyses/benchmark/saved_benchmark.h"

#include <algorithm>

#include "engine/core/error.h"
#include "engine/core/option_fields.h"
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

// Each of the three functions reads a column of one row.
BenchmarkRow benchmark_row_from(const std::function<std::string(const char*)>& text,
                                const std::function<std::optional<double>(const char*)>& number,
                                const std::function<Count(const char*)>& count) {
  // The inner types are named, because g++ 12 destroys bare inner braces twice if a later member throws.
  BenchmarkRow row{.work = BenchmarkCase{lower_case(text("kernel")), text("variant"),
                                         lower_case(text("backend")), count("threads"), count("elements")},
                   .device = text("device"),
                   .setting = BenchmarkSetting{text("processor"), text("vector_width"), text("card"),
                                               text("version"), text("date"), text("system"), count("cores"),
                                               text("compiler"), text("commit")},
                   .repeats = count("repeats"),
                   .seconds = {number("median_seconds").value_or(0), number("min_seconds").value_or(0),
                               number("max_seconds").value_or(0), number("spread")},
                   .with_transfer_seconds = number("with_transfer_seconds"),
                   .gb_per_second = number("gb_per_second").value_or(0),
                   .limit_share = number("limit_share"),
                   .gflops = number("gflops")};
  Timing& seconds = row.seconds;
  // The first reports have only the extremes, which make a wider interval.
  if (const auto low = number("median_low_seconds"), high = number("median_high_seconds"); low && high) {
    seconds.median_interval = {*low, *high};
  } else if (row.repeats >= 6 && seconds.least > 0 && seconds.most > 0) {
    seconds.median_interval = {seconds.least, seconds.most};
  }
  return row;
}

SavedBenchmark read_benchmark(const std::filesystem::path& path) {
  const Words required = {"kernel", "variant", "backend", "threads", "elements", "median_seconds"};
  const Words optional = {"processor",
                          "vector_width",
                          "card",
                          "date",
                          "repeats",
                          "min_seconds",
                          "max_seconds",
                          "median_low_seconds",
                          "median_high_seconds",
                          "gb_per_second",
                          "gflops"};
  const CsvColumns report(path, required, "a QuantScope benchmark report", optional);
  SavedBenchmark saved{path};
  for (std::size_t row = 0; row < report.rows(); ++row) {
    const auto has = [&](const char* name) {
      return std::ranges::count(required, name) > 0 ||
             (std::ranges::count(optional, name) > 0 && !report.text(row, name).empty());
    };
    BenchmarkRow& read = saved.rows.emplace_back(benchmark_row_from(
        [&](const char* name) { return has(name) ? report.text(row, name) : ""; },
        [&](const char* name) {
          return has(name) ? std::optional(report.positive_number(row, name)) : std::nullopt;
        },
        [&](const char* name) { return has(name) ? report.count(row, name) : 0; }));
    read.work.variant = canonical_variant(read.work);
  }
  return saved;
}

}  // namespace

const Timing* SavedBenchmark::find(const BenchmarkCase& work) const {
  BenchmarkCase wanted = work;
  wanted.variant = canonical_variant(work);
  const auto found =
      std::find_if(rows.rbegin(), rows.rend(), [&](const BenchmarkRow& row) { return row.work == wanted; });
  return found != rows.rend() ? &found->seconds : nullptr;
}

OtherBenchmarks read_benchmarks(const std::optional<std::filesystem::path>& baseline,
                                const std::vector<std::filesystem::path>& overlays) {
  OtherBenchmarks others;
  if (baseline) others.baseline = read_benchmark(*baseline);
  std::ranges::transform(overlays, std::back_inserter(others.overlays), read_benchmark);
  return others;
}

BenchmarkRows benchmark_rows(const Table& table) {
  BenchmarkRows rows(table.rows);
  for (std::size_t row = 0; row < table.rows; ++row) {
    const auto number = [&](const char* column) { return number_in(table.at(row, column)); };
    rows[row] = benchmark_row_from(
        [&](const char* column) { return table.text(row, column); }, number,
        [&](const char* column) {
          return number(column) > 0 ? static_cast<Count>(std::min(*number(column), 0x1p63)) : 0;
        });
  }
  return rows;
}

}  // namespace quantscope
