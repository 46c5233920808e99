// Large numbers as users type them.
#pragma once

#include <string>
#include <string_view>

#include "engine/core/count.h"

namespace quantscope {

// Such as 7B, 1.5b, 350M, 125k, 7e9 or 7,000,000. Throws, naming the text, when it is not a whole number
// above zero or could be read in two ways.
Count parse_parameter_count(std::string_view text);
// 124 M, 7 B
std::string parameters_text(Count count);

// Such as 70MB, 1.5 GiB, 4G or 70000000, rounded down to a byte. It throws likewise.
Count parse_byte_size(std::string_view text);

}  // namespace quantscope
