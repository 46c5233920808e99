// The table, the finding and the figures of `memory`.
#pragma once

#include "engine/analyses/memory/training_memory.h"
#include "engine/results/figure.h"
#include "engine/results/table.h"

namespace quantscope {

Table memory_table(const MemoryResult& result);
// Returns one line of text for each size.
std::string memory_finding(const MemoryResult& result);
// Returns what a scenario assumes and leaves out.
Notices scenario_notes(const Scenario& scenario);

// There is a figure named "memory" for each size, and the first has no group. A scenario also has
// "memory-context".
std::vector<Figure> memory_figures(const MemoryResult& result);
// Returns words such as "Serving 8 B parameters at a batch of 1 and a context of 2,048".
std::string scenario_title(const MemoryResult& result);

}  // namespace quantscope
