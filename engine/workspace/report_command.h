// The command `report`, which the window's Export report calls too.
#pragma once

#include "engine/workspace/saved_workspace.h"

namespace quantscope {

struct ReportOptions {
  static constexpr const char* kCommand = "report";
  std::optional<std::filesystem::path> workspace;
  std::optional<std::filesystem::path> output;
  Words sections;  // Commands' names or sections' numbers. Without any, the report has all.

  OptionFields fields();
};

Result run_report(const ReportOptions& options, Context& context);

// Returns the results in the order of a report's sections: by command, and then from the oldest on.
std::vector<SavedResult> report_sections(std::vector<SavedResult> results);

struct WrittenReport {
  std::filesystem::path page;
  Notices warnings;  // One for each section that lacks charts.
};
// Writes the report into the folder if that is empty or new, and otherwise into a new folder within it. An
// abridged result is measured again for its figures, if its inputs are unchanged.
WrittenReport write_report(const std::string& title, std::vector<SavedResult> sections,
                           const FigureStyles& styles, const std::filesystem::path& folder, Context& context);

}  // namespace quantscope
