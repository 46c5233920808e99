// What all writers of GGUF files share.
#pragma once

#include "engine/checkpoints/layouts/writer.h"
#include "engine/io/gguf/gguf_file.h"

namespace quantscope {

// Sets the tensors' offsets, and returns a header with this metadata.
FileHeader lay_out_gguf(std::vector<OutputTensor>& tensors, const GgufModelMetadata& metadata);

}  // namespace quantscope
