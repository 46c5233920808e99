// Facts about the machine that the program runs on.
#pragma once

#include <string>

#include "engine/core/count.h"

namespace quantscope {

std::string processor_name();

// Unless TZ is set, the C library looks at the zone's file again for the date of every entry of a zip
// archive. Call it before any thread starts.
void settle_time_zone();

// The bytes that can be allocated without swapping, within this process's container and limits.
Count available_memory();

}  // namespace quantscope
