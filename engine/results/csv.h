#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "engine/results/table.h"

namespace quantscope {

using TextSink = std::function<void(std::string_view)>;

// One field: numbers read back exactly, and text that a spreadsheet would run gets an apostrophe.
std::string delimited_field(const Cell& cell, char separator);

// RFC 4180, a line at a time.
void write_csv(const Table& table, const TextSink& sink);

}  // namespace quantscope
