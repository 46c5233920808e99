#pragma once

namespace quantscope {

// Returns the project's version number.
const char* version();

}  // namespace quantscope
