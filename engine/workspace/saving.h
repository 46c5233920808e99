// Runs a command, and adds its result to a workspace.
#pragma once

#include "engine/analyses/command.h"
#include "engine/workspace/saved_workspace.h"

namespace quantscope {

// Where a result goes besides the caller. These options follow those of every command.
struct OutputOptions {
  std::optional<std::filesystem::path> csv;
  std::optional<std::filesystem::path> save;

  OptionFields fields(const Command& command);
  // Reads these options, and removes them from the arguments.
  static OutputOptions take_from(Arguments& arguments, const Command& command);
};

// Refuses outputs that could not be written, before any work, and then runs the command.
Result run_for_output(const Command& command, const Arguments& arguments, const OutputOptions& output,
                      Context& context);
// Adds the result to the workspace at this path, or makes one. The context is the one that the command ran
// in.
void save_result(Result result, const Context& context, const std::filesystem::path& path);
// Its two halves, for a result that may be saved long after it was made.
SavedResult as_saved(Result result, const Context& context);
void add_to_workspace(const SavedResult& saved, const std::filesystem::path& path,
                      const std::stop_token& stop = {});

}  // namespace quantscope
