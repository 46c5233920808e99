// The sources and workspaces that the user has opened, which outlast the window.
#pragma once

#include "engine/core/option_fields.h"

namespace quantscope::ui {

// The latest comes first.
Words recent_specs();
void add_recent_spec(const std::string& latest);

}  // namespace quantscope::ui
