// A workspace as one JSON file.
#pragma once

#include "engine/workspace/saved_workspace.h"

namespace quantscope {

// Throws, with the reason, when it is damaged or from a newer version.
SavedWorkspace read_workspace(const std::filesystem::path& path);

// Throws where the file cannot be written, or is anything but a workspace that this version reads.
// Gives the workspace that is there, if one is.
std::optional<SavedWorkspace> check_workspace_target(const std::filesystem::path& path, const Paths& inputs);
// Writes a file that no other process writes, such as a copy for recovery.
void write_workspace(SavedWorkspace workspace, const std::filesystem::path& path, const Paths& inputs,
                     const std::stop_token& stop = {});

// Is given the workspace that is there, if one is, and returns the one to write. It may be called more than
// once.
using WorkspaceChange = std::function<SavedWorkspace(std::optional<SavedWorkspace> found)>;
// Reads, changes and writes the file while other processes that do the same wait, so that none loses what
// another has saved. Throws as check_workspace_target() does. Returns the stamp of what was written.
FileStamp update_workspace(const std::filesystem::path& path, const Paths& inputs,
                           const WorkspaceChange& change, const std::stop_token& stop);

}  // namespace quantscope
