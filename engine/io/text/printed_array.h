// Numbers in nested brackets, as Python, NumPy and PyTorch print them, and as JSON holds them.
#pragma once

#include <functional>

#include "engine/core/tensor_info.h"
#include "engine/io/text/text_lines.h"

namespace quantscope {

bool is_printed_array(const InputFile& file, TextEncoding encoding);

// Hands over the values in order, and returns their shape. Several arrays of one shape are stacked.
Shape read_printed_array(const InputFile& file, TextEncoding encoding,
                         const std::function<void(double)>& take);

}  // namespace quantscope
