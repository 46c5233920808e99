// A report's files: every table as CSV, every chart as SVG, and one HTML page that needs neither.
#pragma once

#include "engine/workspace/saved_workspace.h"

namespace quantscope {

// Writes into a folder that exists, and returns the page's path. No file appears unless all can be written.
// Wherever a result names a file by its absolute path, the report gives only the file's name.
std::filesystem::path write_report_files(const std::string& title, const std::vector<SavedResult>& sections,
                                         const FigureStyles& styles, const std::filesystem::path& folder,
                                         const std::stop_token& stop);

}  // namespace quantscope
