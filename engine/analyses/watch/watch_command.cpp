#include "engine/analyses/watch/watch_command.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/analyses/watch/watch_report.h"
#include "engine/core/text.h"

namespace quantscope {

OptionFields WatchOptions::fields() {
  return {positional(log, "log", "A file that quantscope.torch.watch writes").shown_as("Log"),
          option(tensor, "tensor", "NAME", "This tensor's figures, instead of the totals"),
          option(by, "by", "tensor", "A row for each tensor in every record")
              .one_of({"tensor"})
              .without({"summary"})
              .incidental(),
          summary_field(summary, "A row for each tensor in the last record")};
}

Result run_watch(const WatchOptions& options, Context& context) {
  if (!options.log) throw UsageError("give the LOG that quantscope.torch.watch writes");
  context.protect(Paths{*options.log});
  context.start();
  const auto log = std::make_shared<const WatchLog>(read_watch_log(*options.log, context.control.stop));
  const auto names_tensor = [&](const WatchRecord& record) {
    return std::ranges::count(*record.tensors, *options.tensor) > 0;
  };
  if (options.tensor && !log->records.empty() && std::ranges::none_of(log->records, names_tensor))
    throw Error(fmt::format("{}: no tensor is named '{}'", options.log->string(), *options.tensor));

  Result result{.finding = "The log has no record yet.", .extent = counted(log->records.size(), "record")};
  const Invocation command = invocation_of(options);
  add_tables_with_summary(result, with_argument(command, "by", ""), "watch",
                          watch_step_table(log, options.tensor), watch_tensor_table(log, true));
  if (options.by)
    result.tables.insert(result.tables.begin(), {"watch-by-tensor", command, watch_tensor_table(log, false)});
  if (log->damaged > 0)
    result.warnings.emplace_back(
        fmt::format("The log has {}, as a crash may leave. The other records are shown.",
                    counted(log->damaged, "damaged line")));
  if (log->superseded > 0)
    result.warnings.emplace_back(fmt::format("A later run went over the same steps, so it replaces {} here.",
                                             counted(log->superseded, "record")));
  if (log->records.empty()) return result;
  result.finding = watch_finding(*log);
  for (const std::string& warning : log->records.back().warnings) {
    const auto without = std::find_if(
        log->records.rbegin(), log->records.rend(),
        [&](const WatchRecord& record) { return std::ranges::count(record.warnings, warning) == 0; });
    result.warnings.emplace_back(
        (without == log->records.rend() ? "" : "Since step " + with_thousands(without.base()->step) + ": ") +
        printable(warning));
  }
  result.notes.emplace_back(
      "Each record rounds the weights and encodes the moments once. Training itself was not quantized by "
      "it.");
  if (context.wants_figures)
    result.figures = watch_figures(*log, options.tensor, printable(options.log->filename().string()));
  return result;
}

}  // namespace quantscope
