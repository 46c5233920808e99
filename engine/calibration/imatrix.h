// llama.cpp's importance matrices.
#pragma once

#include <map>

#include "engine/core/tensor_source.h"
#include "engine/io/stored_tensor.h"

namespace quantscope {

// The mean square of each input channel, by the weight's name. Those of a stack's experts follow each other.
using MeanSquares = std::map<std::string, std::vector<float>>;

// The older form has no signature, so this goes by whether its first entry makes sense.
bool is_legacy_imatrix(const InputFile& file);
MeanSquares read_legacy_imatrix(const SharedFile& file);
MeanSquares read_gguf_imatrix(const TensorSource& source);

}  // namespace quantscope
