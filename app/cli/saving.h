// --save, which writes a command with its result as a workspace.
#pragma once

#include "app/cli/command.h"

namespace quantscope::cli {

Parameter save_parameter();

// `name` has all of the command's words.
void run_and_save(const Command& command, const std::string& name, const Arguments& arguments);

}  // namespace quantscope::cli
