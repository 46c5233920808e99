// Chooses the separator and the decimal mark of a text file.
#pragma once

#include <array>

#include "engine/io/text/text_layout.h"
#include "engine/io/text/text_sample.h"

namespace quantscope {

struct SeparatorName {
  char separator;
  const char* option;
  const char* plural;
};
// If two separators read a file equally well, the earlier one is chosen.
inline constexpr auto kSeparators = std::to_array<SeparatorName>({{'\t', "tab", "tabs"},
                                                                  {';', "semicolon", "semicolons"},
                                                                  {',', "comma", "commas"},
                                                                  {'|', "bar", "bars"},
                                                                  {' ', "space", "spaces"}});

// Sets the layout's dialect, and adds other plausible dialects to its doubts.
void choose_dialect(const std::vector<SampledLine>& sample, const OptionValues& options, TextLayout& layout);

}  // namespace quantscope
