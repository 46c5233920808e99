// Numbers in nested brackets, as Python, NumPy and PyTorch print them, and as JSON holds them.
#pragma once

#include <functional>

#include "engine/core/tensor_info.h"
#include "engine/io/text/text_lines.h"

namespace quantscope {

// Returns whether the text begins like an array, such as `[1, 2]` or `tensor([[1.`.
bool is_printed_array(const InputFile& file, TextEncoding encoding);

// Calls `take` with each value in row-major order, and returns the shape. Several arrays of one shape are
// stacked.
Shape read_printed_array(const InputFile& file, TextEncoding encoding,
                         const std::function<void(double)>& take);

}  // namespace quantscope
