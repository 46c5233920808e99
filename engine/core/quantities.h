// Large numbers as users type them.
#pragma once

#include <string>
#include <string_view>

#include "engine/core/count.h"

namespace quantscope {

// Parses a count such as 7B, 1.5b, 350M, 125k, 7e9 or 7,000,000. Throws if it is not a whole number above
// zero, or if a separator could mark either decimals or thousands.
Count parse_parameter_count(std::string_view text);
// Returns a text such as "124 M" or "7 B".
std::string parameters_text(Count count);

// Parses a size such as 70MB, 1.5 GiB, 4G or 70000000, rounding down to whole bytes. Throws if it is below
// one byte, malformed or ambiguous.
Count parse_byte_size(std::string_view text);

}  // namespace quantscope
