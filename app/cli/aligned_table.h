// Prints a table as aligned columns of text.
#pragma once

#include "engine/results/csv.h"

namespace quantscope::cli {

// If the table is wider than `width` terminal cells, its detail columns are left out and a last line says so.
void write_aligned(const Table& table, std::size_t width, const TextSink& sink);

}  // namespace quantscope::cli
