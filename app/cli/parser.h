#pragma once

#include "app/cli/command.h"

namespace quantscope::cli {

// Runs the command that the arguments name, or prints the help or version that they ask for.
void parse_and_run(int argc, char** argv, const std::vector<Command>& commands,
                   const std::stop_token& interrupt);

}  // namespace quantscope::cli
