// Finds the line of one block for each row of a panel. Every trial rounds the block as it would finally be
// rounded, with its errors passed on, so the trial that wins has exactly the cost that was found.
#pragma once

#include "engine/calibration/methods/block_store.h"

namespace quantscope {

// `snap` moves lines to those that can be stored. `errors` is scratch memory for each column.
StoredLines search_lines(const cpu::PanelColumns& columns, const LineRule& rule,
                         const std::function<void(StoredLines&)>& snap, cpu::PanelFloats* errors);

}  // namespace quantscope
