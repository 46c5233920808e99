// Facts about the machine that the program runs on.
#pragma once

#include <string>

#include "engine/core/count.h"

namespace quantscope {

std::string processor_name();
// Such as "Debian GNU/Linux 12 (bookworm), Linux 6.1.0".
std::string system_name();
// The present time in ISO 8601, such as 2026-12-31T10:04:00Z.
std::string utc_time();

// Raises the limit on open files, makes a file size limit fail the write instead of killing the process, and
// sets TZ if it is unset. Call it before any thread starts.
void prepare_process();

// Returns the bytes that can be allocated without swapping, capped by the container's and the process's
// limits.
Count available_memory();

}  // namespace quantscope
