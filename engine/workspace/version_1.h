// Reads workspaces of version 1. They hold commands as the words of a command line, and runs without figures.
#pragma once

#include "engine/workspace/result_json.h"
#include "engine/workspace/saved_workspace.h"

namespace quantscope {

// Renames the settings that were named after flags, such as --steps, to the names of their fields.
PageSettings migrated_settings(const PageSettings& settings);
// Fills in the result, and says whether it is abridged. Only a run has all that its figures need.
void read_version_1_result(const JsonFields& fields, const ResultBulk& bulk, SavedResult& saved);

}  // namespace quantscope
