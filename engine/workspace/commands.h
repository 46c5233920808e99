// Every command by name, and what the field tables say about a stored one.
#pragma once

#include "engine/analyses/command.h"

namespace quantscope {

// The analyses, followed by `report`.
const std::vector<Command>& all_commands();
// Returns null when no command that runs has this name.
const Command* find_command(const std::string& name);

// The functions below take the invocation of a command that exists, with options that it has.

// Returns the command's words, its sources and then its options, as the command line takes them.
Words command_words(const Invocation& invocation);
// Returns the same after the program's name, as one line for a POSIX shell.
std::string command_text(const Invocation& invocation, const std::string& program = "quantscope-cli");

// Changes every path among the arguments. Names that are not options of the command are left alone.
Invocation with_paths(Invocation invocation, const PathChange& change);
// Returns the invocation without the options that name a file to write.
Invocation without_outputs(Invocation invocation);
// Whether both ask for the same findings, however they are spelled. Throws when an option cannot be read.
bool ask_the_same(const Invocation& a, const Invocation& b);

}  // namespace quantscope
