// Works out where the numbers of a text file are, from its first lines and the user's options.
#pragma once

#include "engine/core/spec.h"
#include "engine/io/text/text_cells.h"
#include "engine/io/text/text_lines.h"

namespace quantscope {

// Returns the options of a `text:` source: separator, decimal, skip and index. Each is `auto` by default.
const std::vector<OptionInfo>& text_options();

struct TextLayout {
  TextDialect dialect;
  Count skipped_lines = 0;
  Count index_columns = 0;
  std::vector<bool> is_numeric;     // for each column, leaving out empty columns at the right
  std::vector<std::string> doubts;  // other plausible readings, to show to the user
  std::string remark;               // an unlikely reading, which is mentioned but is no reason to refuse

  // Returns a sentence that tells the user how the file is read.
  [[nodiscard]] std::string description() const;
};

// `options` must hold every one of text_options(). Throws if the first lines hold no table of numbers.
TextLayout infer_text_layout(const InputFile& file, TextEncoding encoding, const OptionValues& options);

}  // namespace quantscope
