// The weights of an ONNX model.
#pragma once

#include <string_view>

#include "engine/io/stored_tensor.h"

namespace quantscope {

// Judges by the first bytes of a file.
bool looks_like_onnx(std::string_view head);

// Returns the initializers of all graphs, and the Constant nodes that may be weights. The codes, scales and
// zero points that an operator dequantizes become the parts of one tensor.
Shard read_onnx(const SharedFile& file);

}  // namespace quantscope
