#include "engine/workspace/report_command.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/checkpoints/source_spec.h"
#include "engine/core/text.h"
#include "engine/formats/registry.h"
#include "engine/workspace/commands.h"
#include "engine/workspace/report_page.h"
#include "engine/workspace/workspace_file.h"

namespace quantscope {
namespace {

namespace fs = std::filesystem;

// Adds the figures that an abridged result lacks, or else a note on why it has none.
Result completed_section(const SavedResult& saved, Context& context, Notices& warnings) {
  Result result = *saved.result;
  const Command& command = *find_command(saved.command().command);
  if (!saved.is_abridged || !command.has_figures || command.is_run) return result;
  try {
    for (const LinkRole role : kLinkRoles) {
      const Link& link = saved.inputs[role];
      if (link.spec.empty()) continue;
      const std::string difference =
          difference_between(link, open_link(context, role, link.spec), "this result was made");
      if (!difference.empty()) throw Error(difference);
    }
    Result again = command.run(without_outputs(saved.command()).arguments, context);
    again.tables.erase(again.tables.begin());  // It is the saved table, which version 1 named differently.
    result.complete_with(again);
  } catch (const Error& failure) {
    result.notes.emplace_back(fmt::format(
        "Some charts were not saved with this result, and cannot be drawn now: {}", failure.what()));
    warnings.emplace_back(command.title + ": " + result.notes.back().text);
  }
  return result;
}

fs::path report_folder(const fs::path& chosen) {
  std::error_code ignored;
  if (!fs::exists(chosen, ignored) || (fs::is_directory(chosen, ignored) && fs::is_empty(chosen, ignored)))
    return chosen;
  fs::path folder = chosen / "quantscope-report";
  for (int again = 2; fs::exists(folder, ignored); ++again)
    folder = chosen / ("quantscope-report-" + std::to_string(again));
  return folder;
}

std::vector<SavedResult> chosen_sections(const std::vector<SavedResult>& all, const Words& wanted) {
  if (wanted.empty()) return all;
  std::vector<SavedResult> chosen;
  std::set<std::string> unmatched(wanted.begin(), wanted.end());
  Words offered;
  for (const SavedResult& section : all) {
    const std::array names = {std::to_string(offered.size() + 1), section.command().command};
    offered.push_back(fmt::format("{} ({})", names[0], names[1]));
    if (std::ranges::find_first_of(wanted, names) != wanted.end()) chosen.push_back(section);
    for (const std::string& name : names) unmatched.erase(name);
  }
  if (!unmatched.empty())
    throw Error(fmt::format("there is no section '{}'; the sections are {}", *unmatched.begin(),
                            join_as_prose(offered)));
  return chosen;
}

}  // namespace

OptionFields ReportOptions::fields() {
  return {
      positional(workspace, "workspace", "A file that the window or --save has written"),
      option(output, "output", "FOLDER",
             "Gets index.html, CSV and SVG files. If it is not empty, the report makes a folder within it")
          .writes(),
      option(sections, "section", "NAME",
             "Only the results of this command, or the section of this number; may repeat. Default: all")};
}

std::vector<SavedResult> report_sections(std::vector<SavedResult> results) {
  std::ranges::stable_sort(results, {}, [](const SavedResult& saved) { return find_command(saved.page()); });
  return results;
}

WrittenReport write_report(const std::string& title, std::vector<SavedResult> sections,
                           const FigureStyles& styles, const fs::path& folder, Context& context) {
  const fs::path target = report_folder(folder);
  std::error_code failure;
  const bool is_new = fs::create_directories(target, failure);
  if (failure) throw Error(target.string() + ": cannot make the folder: " + failure.message());
  try {
    context.wants_figures = true;
    Notices warnings;
    for (SavedResult& section : sections)
      section.result = std::make_shared<const Result>(completed_section(section, context, warnings));
    return {write_report_files(title, sections, styles, target, context.control.stop), warnings};
  } catch (...) {
    if (is_new) fs::remove(target, failure);
    throw;
  }
}

Result run_report(const ReportOptions& options, Context& context) {
  if (!options.workspace) throw UsageError("give the WORKSPACE to report on");
  if (!options.output || options.output->empty()) throw UsageError("--output is needed");
  const SavedWorkspace workspace = read_workspace(*options.workspace);
  if (workspace.results.empty()) throw Error(options.workspace->string() + ": it holds no results to report");
  const std::vector<SavedResult> sections =
      chosen_sections(report_sections(workspace.results), options.sections);
  for (std::size_t i = 0; i < workspace.choices.formats.size(); ++i)
    context.colours[parse_format(workspace.choices.formats[i]).canonical] = workspace.choices.colours[i];
  const auto [page, warnings] = write_report(options.workspace->stem().string(), sections,
                                             workspace.figure_styles, *options.output, context);
  return {.warnings = warnings,
          .notes = {fmt::format("Wrote {} to {}.", counted(sections.size(), "section"), page.string())},
          .tables = {{"report", invocation_of(options)}}};
}

}  // namespace quantscope
