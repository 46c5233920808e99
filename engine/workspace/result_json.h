// A result within a workspace's file, with every cell and point as it was.
#pragma once

#include <stop_token>

#include "engine/io/json/json_fields.h"
#include "engine/results/result.h"

namespace quantscope {

// Adds the result's members to an object.
void add_result_json(Json& object, const Result& result, const std::stop_token& stop);
// Throws unless the tables' commands exist and the figures can be drawn.
Result read_result(const JsonFields& fields);

// The parts that all versions of the file share.
Table read_table(const JsonFields& fields);
Json arguments_json(const Arguments& arguments);
Arguments read_stored_arguments(const JsonFields& fields);
// Rejects the object unless the command exists and has these options.
void require_command(const JsonFields& fields, const Invocation& command);

}  // namespace quantscope
