// Tells the header rows and the index columns of a text table from its values.
#pragma once

#include "engine/io/text/text_layout.h"
#include "engine/io/text/text_sample.h"

namespace quantscope {

// Returns whether the row is a title or a header, which has words or empty cells in the numeric columns.
bool is_heading(const Cells& cells, const std::vector<bool>& is_numeric, const TextDialect& dialect);

// Returns whether the first row is a header of numbers. pandas names its columns 0, 1, 2 and so on, after an
// empty cell for each level of the index.
bool is_numbered_header(CellRows rows, bool is_below_header, TextLayout& layout);

// Returns how many columns at the left are an index. `header` may be null.
Count infer_index_columns(CellRows rows, const CellRow* header, TextLayout& layout);

}  // namespace quantscope
