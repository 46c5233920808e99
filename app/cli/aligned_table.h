#pragma once

#include "engine/results/csv.h"

namespace quantscope::cli {

// A table that is wider than `width` loses its detail columns, and says so.
void write_aligned(const Table& table, std::size_t width, const TextSink& sink);

}  // namespace quantscope::cli
