// Runs a command and prints its result.
#pragma once

#include <stop_token>

#include "engine/core/option_fields.h"

namespace quantscope::cli {

// The table and the finding go to standard output or to the CSV file, and the notes to standard error.
void run_and_print(Invocation invocation, const std::stop_token& interrupt);

}  // namespace quantscope::cli
