// The checks that compare a backend with the reference backend.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/backends/execution.h"

namespace quantscope {

// One named check. `run` describes the first difference that it finds, or returns an empty string.
struct Check {
  std::string name;
  std::function<std::string(Execution&)> run;
  Count bytes_needed = 0;  // the backend memory that it needs, or 0 if that is little
};

// Compares with codes that were worked out by hand, so it is the one check that the reference can fail too.
Check known_values_check();
// The next two cover the formats of the registry, with each option varied in turn and with all changed at
// once. This one makes single kernel calls at awkward lengths and alignments, and includes training_checks()
// and model_checks().
std::vector<Check> kernel_checks();
// This one goes through the engine, from every float type to every float type, and streams over several
// chunks.
std::vector<Check> comparison_checks(const Backend& backend);
// Makes single kernel calls on more than 2^31 values.
Check large_tensor_check();

// Runs a few small cases before the first use of a GPU. Returns the first difference, or an empty string.
std::string quick_check(const Backend& backend);

}  // namespace quantscope
