// The commands that give the tables which the window shows.
#pragma once

#include <QString>
#include <string>
#include <vector>

#include "ui/state/workspace.h"

namespace quantscope::ui {

using CommandArguments = std::vector<std::string>;

void add_option(CommandArguments& arguments, const std::string& option, const std::string& value);

CommandArguments analyze_arguments(const Workspace& workspace);
// For the selected tensor under the current format; the view is still to be added.
CommandArguments inspect_arguments(const Workspace& workspace, const TensorInfo& tensor);

// For a POSIX shell, from any folder.
QString command_text(const CommandArguments& arguments);

}  // namespace quantscope::ui
