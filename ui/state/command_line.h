// The commands that give the tables which the window shows.
#pragma once

#include <QString>
#include <string>
#include <vector>

#include "ui/state/workspace.h"

namespace quantscope::ui {

using CommandArguments = Words;

// Left out where there is no value, or it is the default.
void add_number(CommandArguments& arguments, const std::string& option, std::optional<double> value,
                std::optional<double> by_default = {});
// The rules but for the axes.
void add_selection_options(CommandArguments& arguments, const Rules& rules);
void add_axis_options(CommandArguments& arguments, const Rules& rules);
void add_backend_option(CommandArguments& arguments, const Workspace& workspace);

void add_importance_option(CommandArguments& arguments, const Workspace& workspace);
// The rules, the importance and the backend.
void add_measuring_options(CommandArguments& arguments, const Workspace& workspace);

CommandArguments analyze_arguments(const Workspace& workspace);
// For the selected tensor under the current format; the view is still to be added.
CommandArguments inspect_arguments(const Workspace& workspace, const TensorInfo& tensor);

// For a POSIX shell, from any folder.
QString command_text(const CommandArguments& arguments, const std::string& program);
// The one beside this program, by its bare name where the shell would find the same.
std::string cli_beside();

}  // namespace quantscope::ui
