// A workspace as one JSON file.
#pragma once

#include "engine/workspace/saved_workspace.h"

namespace quantscope {

// Throws, with the reason, when it is damaged or from a newer version.
SavedWorkspace read_workspace(const std::filesystem::path& path);

// Throws where the file cannot be written, or is anything but a workspace that this version reads.
// Gives the workspace that is there, if one is.
std::optional<SavedWorkspace> check_workspace_target(const std::filesystem::path& path, const Paths& inputs);
void write_workspace(SavedWorkspace workspace, const std::filesystem::path& path, const Paths& inputs,
                     const std::stop_token& stop = {});

}  // namespace quantscope
