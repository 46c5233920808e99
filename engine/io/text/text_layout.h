// Where the numbers of a text file are: inferred from its first lines, but for what the user has said.
#pragma once

#include "engine/core/spec.h"
#include "engine/io/text/text_cells.h"
#include "engine/io/text/text_lines.h"

namespace quantscope {

// Each is `auto` by default.
const std::vector<OptionInfo>& text_options();

struct TextLayout {
  TextDialect dialect;
  Count skipped_lines = 0;
  Count index_columns = 0;
  std::vector<bool> is_numeric;  // for each cell of a row, up to the last that is not always empty
  std::vector<std::string> doubts;

  [[nodiscard]] std::string description() const;
};

TextLayout infer_text_layout(const InputFile& file, TextEncoding encoding, const OptionValues& options);

}  // namespace quantscope
