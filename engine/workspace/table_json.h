// A table in a workspace's file, with every cell as it was.
#pragma once

#include "engine/io/json/json_fields.h"
#include "engine/workspace/saved_workspace.h"

namespace quantscope {

Json table_json(const SavedTable& saved, const std::stop_token& stop);
SavedTable read_table(const JsonFields& fields);

}  // namespace quantscope
