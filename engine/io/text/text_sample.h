// The first lines of a text file, from which its layout is inferred.
#pragma once

#include <span>

#include "engine/io/text/text_lines.h"

namespace quantscope {

struct SampledLine {
  Count number;
  std::string text;
};
using Cells = std::vector<std::string_view>;
struct CellRow {
  Count number;
  Cells cells;
};
using CellRows = std::span<const CellRow>;

// Returns the first lines after the skipped ones, leaving out those that are empty.
std::vector<SampledLine> sample_lines(const InputFile& file, TextEncoding encoding, Count skipped);
// Splits the lines into cells, which point into `sample`.
std::vector<CellRow> rows_under(const std::vector<SampledLine>& sample, char separator);
// Returns whether the cell has only digits, after an optional minus sign.
bool is_whole_text(std::string_view cell);

}  // namespace quantscope
