// Facts about the machine that the program runs on.
#pragma once

#include <string>

#include "engine/core/count.h"

namespace quantscope {

std::string processor_name();

// Settings of the whole process, for files of many parts. Call it before any thread starts.
void prepare_process();

// The bytes that can be allocated without swapping, within this process's container and limits.
Count available_memory();

}  // namespace quantscope
