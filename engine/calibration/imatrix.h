// Reads llama.cpp's importance matrices, in both the GGUF form and the older binary form.
#pragma once

#include <map>

#include "engine/core/tensor_source.h"
#include "engine/io/stored_tensor.h"

namespace quantscope {

// The mean square of each input channel, by the weight's name. For a stack of experts, the channels of one
// expert follow those of another.
using MeanSquares = std::map<std::string, std::vector<float>>;

// The older form has no signature, so this tests whether the file's first entry is plausible.
bool is_legacy_imatrix(const InputFile& file);
MeanSquares read_legacy_imatrix(const SharedFile& file);
MeanSquares read_gguf_imatrix(const TensorSource& source);

}  // namespace quantscope
