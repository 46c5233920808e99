// Facts about the machine that the program runs on.
#pragma once

#include <string>

#include "engine/core/count.h"

namespace quantscope {

std::string processor_name();

// The bytes that can be allocated without swapping, within this process's container and limits.
Count available_memory();

}  // namespace quantscope
