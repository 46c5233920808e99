// Turns the command line into a command and its arguments. Only this file knows CLI11, which is slow to
// compile.
#pragma once

#include "engine/analyses/command.h"

namespace quantscope::cli {

// The command's own fields, followed by --csv and --save where it takes them.
DescribedOptions command_line_fields(const Command& command);
// Returns the direct subcommands of the command with this name, or the top-level commands for an empty name.
std::vector<const Command*> commands_within(const std::string& name);
// The last word of the command's name.
std::string own_word(const Command& command);

// Returns nothing after it has printed the help or the version. Throws UsageError.
std::optional<Invocation> parse_command_line(int argc, char** argv);

}  // namespace quantscope::cli
