// Holding a backend to the reference. A check gives the first difference, or nothing.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/backends/execution.h"

namespace quantscope {

struct Check {
  std::string name;
  std::function<std::string(Execution&)> run;
  Count bytes_needed = 0;  // of the backend's memory, where that is a lot
};

// Values worked out by hand: the one check that the reference can fail too.
Check known_values_check();
// Every format of the registry that the backend runs, with each option varied in turn and with all of them
// changed at once. Single calls, at awkward lengths and alignments:
std::vector<Check> kernel_checks();
// Through the engine, from every type and to every type, and streaming over several chunks:
std::vector<Check> comparison_checks(const Backend& backend);
// Single kernel calls on more than 2^31 values.
Check large_tensor_check();

// A few small cases, for the first use of a GPU.
std::string quick_check(const Backend& backend);

}  // namespace quantscope
