// Shows a command's progress in the terminal.
#pragma once

#include <functional>

namespace quantscope::cli {

// Returns a function that takes the share done, from 0 to 1, and draws it on standard error. The function is
// empty if that is not a terminal. The line is erased when the function's last copy is destroyed.
std::function<void(double)> terminal_progress();

}  // namespace quantscope::cli
