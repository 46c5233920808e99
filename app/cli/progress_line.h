#pragma once

#include <functional>

namespace quantscope::cli {

// Draws progress on standard error if that is a terminal. The line is wiped when the last copy goes.
std::function<void(double)> terminal_progress();

}  // namespace quantscope::cli
