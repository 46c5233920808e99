#include "engine/analyses/benchmark/benchmark_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "engine/analyses/columns.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

std::optional<Speedup> speedup_of(const BenchmarkRow& row, const SavedBenchmark& baseline) {
  const Timing* earlier = baseline.find(row.work);
  return earlier != nullptr ? std::optional(speedup_over(*earlier, row.seconds)) : std::nullopt;
}

std::string setting_statement(const BenchmarkCase& work) {
  return fmt::format("On {}, with {} values{}", work.backend, short_count(work.elements),
                     work.backend == "cuda" ? "" : " and " + counted(work.threads, "thread"));
}

// The sentences are about the largest size on the most threads.
Words speed_statements(BenchmarkRows rows, const std::string& backend) {
  std::erase_if(rows, [&](const BenchmarkRow& row) { return row.work.backend != backend; });
  const auto rank = [](const BenchmarkRow& row) {
    return std::tuple(row.work.elements, row.work.threads, -row.limit_share.value_or(0));
  };
  std::ranges::sort(rows, std::greater(), rank);
  Words sentences;
  const auto slowest =
      std::ranges::find_if(rows, [](const BenchmarkRow& row) { return row.limit_share.has_value(); });
  if (slowest != rows.end() && slowest->work.variant.empty()) {
    sentences.push_back(fmt::format("{}, {} moves {:.3g} GB/s.", setting_statement(slowest->work),
                                    slowest->work.kernel, slowest->gb_per_second));
  } else if (slowest != rows.end()) {
    const BenchmarkCase& work = slowest->work;
    sentences.push_back(
        fmt::format("{}, every streaming kernel reaches at least {} of the memory limit: {} {} moves {:.1f} "
                    "GB/s, and a plain {} {:.1f}.",
                    setting_statement(work), percent(*slowest->limit_share), work.variant, work.kernel,
                    slowest->gb_per_second, limit_kernel(work.kernel), slowest->limit_gb_per_second()));
  }
  Words of_models;
  for (const std::string kernel : {"decode", "matmul", "forward"}) {
    const BenchmarkRow* shown = nullptr;
    for (const BenchmarkRow& row : rows) {
      if (row.work.kernel != kernel) continue;
      if (shown == nullptr ||
          (row.work.elements == shown->work.elements && row.work.threads == shown->work.threads &&
           row.seconds.median > shown->seconds.median))
        shown = &row;
    }
    if (shown == nullptr) continue;
    const double values = static_cast<double>(shown->work.elements) / shown->seconds.median / 1e9;
    of_models.push_back(
        shown->gflops
            ? fmt::format("{} does {} GFLOP/s", kernel, three_digits(*shown->gflops))
            : fmt::format("{} decodes {} billion values/s", shown->work.variant, three_digits(values)));
  }
  if (!of_models.empty())
    sentences.push_back((sentences.empty() ? setting_statement(rows.front().work) : "There") + ", " +
                        join_as_prose(of_models) + ".");
  return sentences;
}

std::string comparison_statement(const BenchmarkRows& rows, const SavedBenchmark& baseline) {
  std::array<double, 3> log_sums{};  // of the ratios, and of their intervals' ends
  std::map<std::string, Count> changes;
  Count matched = 0;
  for (const BenchmarkRow& row : rows) {
    const std::optional<Speedup> speedup = speedup_of(row, baseline);
    if (!speedup) continue;
    const Interval ends = speedup->interval.value_or(Interval{NAN, NAN});
    log_sums = {log_sums[0] + std::log(speedup->ratio), log_sums[1] + std::log(ends.low),
                log_sums[2] + std::log(ends.high)};
    ++changes[speedup->change()];
    ++matched;
  }
  if (matched == 0)
    return "The earlier report has none of these combinations of kernel, format, backend, threads and size.";
  const auto mean = [&](std::size_t which) {
    return std::exp(log_sums[which] / static_cast<double>(matched));
  };
  const std::string opening = fmt::format("Over {} in common, ", counted(matched, "timing"));
  if (changes["unknown"] > 0)
    return opening + fmt::format(
                         "the geometric mean of the speed-ups is {:.2f}×, but {} too few samples to tell a "
                         "change from noise.",
                         mean(0), changes["unknown"] == matched ? "there are" : "some have");
  const std::string figures =
      fmt::format("{:.2f}× as fast, from {:.2f} to {:.2f}, in the geometric mean", mean(0), mean(1), mean(2));
  const std::string change = Speedup{mean(0), Interval{mean(1), mean(2)}}.change();
  return opening + fmt::format("{} ({}). Beyond their noise, {} faster and {} slower.",
                               change == "no change" ? "there is no change from the earlier report"
                                                     : "this run is " + change + " than the earlier report",
                               figures,
                               fmt::format("{} {}", changes["faster"], changes["faster"] == 1 ? "is" : "are"),
                               changes["slower"]);
}

}  // namespace

std::string benchmark_finding(const BenchmarkRows& rows, const std::optional<SavedBenchmark>& baseline) {
  Words seen;
  Words sentences;
  for (const BenchmarkRow& row : rows) {
    if (std::ranges::find(seen, row.work.backend) != seen.end()) continue;
    seen.push_back(row.work.backend);
    std::ranges::copy(speed_statements(rows, row.work.backend), std::back_inserter(sentences));
  }
  if (baseline) sentences.push_back(comparison_statement(rows, *baseline));
  return join(sentences, " ");
}

Notices benchmark_warnings(const BenchmarkRows& rows, const OtherBenchmarks& others) {
  Notices warnings;
  if (const auto noisy = std::ranges::count_if(rows, &Timing::is_noisy, &BenchmarkRow::seconds); noisy > 0)
    warnings.emplace_back(
        fmt::format("{} of {} {} noisy, with samples that spread by over 10 %. Close other programs, or take "
                    "more samples.",
                    noisy, counted(rows.size(), "timing"), noisy == 1 ? "is" : "are"));
  for (const SavedBenchmark& overlay : others.overlays) {
    if (std::ranges::none_of(overlay.rows, [](const BenchmarkRow& row) { return row.gb_per_second > 0; }))
      warnings.emplace_back(printable(overlay.path.filename().string()) +
                            " has no column gb_per_second, so most charts cannot show it.");
  }
  return warnings;
}

Notices benchmark_notes(const BenchmarkRows& rows) {
  const BenchmarkSetting& setting = rows.front().setting;
  Words machine = {setting.processor, setting.vector_width,
                   setting.cores > 0 ? counted(setting.cores, "core") : "", setting.gpu, setting.system};
  Words program = {"QuantScope " + setting.version, setting.commit.empty() ? "" : "commit " + setting.commit,
                   setting.compiler, setting.date};
  for (Words* parts : {&machine, &program}) std::erase(*parts, "");
  return {join(machine, ", ") + ".", join(program, ", ") + ".",
          fmt::format("A time is the median of {} after a warm-up.", counted(rows.front().repeats, "sample")),
          "GB/s counts the bytes read and written in every pass that a format needs."};
}

Table benchmark_table(BenchmarkRows rows, const std::optional<SavedBenchmark>& baseline) {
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
      {column("limit_share"), [](Row row) { return optional_cell(row.limit_share); }},
      {column("with_transfer_seconds"), [](Row row) { return optional_cell(row.with_transfer_seconds); }},
      {column("processor"), [](Row row) { return row.setting.processor; }},
      {column("vector_width"), [](Row row) { return row.setting.vector_width; }},
      {column("card"), [](Row row) { return row.setting.gpu; }},
      {column("version"), [](Row row) { return row.setting.version; }}};
  const auto end_of = [](const std::optional<Interval>& interval, double Interval::* end) {
    return interval ? Cell(*interval.*end) : Cell();
  };
  if (baseline) {
    const auto earlier = std::make_shared<const SavedBenchmark>(*baseline);
    const auto add = [&](const char* name, auto cell_of) {
      fields.push_back({column(name), [earlier, cell_of](Row row) {
                          const std::optional<Speedup> speedup = speedup_of(row, *earlier);
                          return speedup ? Cell(cell_of(*speedup)) : Cell();
                        }});
    };
    fields.push_back({column("baseline_seconds"), [earlier](Row row) {
                        const Timing* timing = earlier->find(row.work);
                        return timing != nullptr ? Cell(timing->median) : Cell();
                      }});
    add("speedup", [](const Speedup& speedup) { return speedup.ratio; });
    add("speedup_low", [=](const Speedup& speedup) { return end_of(speedup.interval, &Interval::low); });
    add("speedup_high", [=](const Speedup& speedup) { return end_of(speedup.interval, &Interval::high); });
    add("change", [](const Speedup& speedup) { return speedup.change(); });
  }
  fields.insert(fields.end(),
                {{column("gflops"), [](Row row) { return optional_cell(row.gflops); }},
                 {column("spread"), [](Row row) { return optional_cell(row.seconds.spread); }},
                 {column("noisy"),
                  [](Row row) { return !row.seconds.spread      ? ""
                                       : row.seconds.is_noisy() ? "yes"
                                                                : "no"; }},
                 {column("median_low_seconds"),
                  [=](Row row) { return end_of(row.seconds.median_interval, &Interval::low); }},
                 {column("median_high_seconds"),
                  [=](Row row) { return end_of(row.seconds.median_interval, &Interval::high); }},
                 {column("date"), [](Row row) { return row.setting.date; }},
                 {column("system"), [](Row row) { return row.setting.system; }},
                 {column("cores"),
                  [](Row row) { return row.setting.cores > 0 ? count_cell(row.setting.cores) : Cell(); }},
                 {column("compiler"), [](Row row) { return row.setting.compiler; }},
                 {column("commit"), [](Row row) { return row.setting.commit; }}});
  const auto has = [&](auto member) {
    return std::ranges::any_of(rows, [&](Row row) { return (row.*member).has_value(); });
  };
  // The notes say what all rows share, so aligned text leaves it out.
  const Words shared = {"processor", "vector_width", "card",     "version", "date",
                        "system",    "cores",        "compiler", "commit"};
  for (auto& [shown, value] : fields) {
    if (shown.name == "backend" || shown.name == "elements") shown.detail = false;
    if (shown.name == "with_transfer_seconds") shown.detail = !has(&BenchmarkRow::with_transfer_seconds);
    if (shown.name == "gflops") shown.detail = !has(&BenchmarkRow::gflops);
    const bool is_empty = (shown.name == "gflops" || shown.name == "with_transfer_seconds") && shown.detail;
    shown.is_idle = is_empty || shown.name.starts_with("median_low") ||
                    shown.name.starts_with("median_high") || std::ranges::count(shared, shown.name) > 0;
  }
  return make_table(std::move(rows), std::move(fields));
}

}  // namespace quantscope
