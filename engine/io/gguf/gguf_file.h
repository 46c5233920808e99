// Reads the header of a GGUF file.
#pragma once

#include "engine/io/stored_tensor.h"

namespace quantscope {

struct GgufFile {
  Shard shard;
  // If the model is split over several files, this one is number `part` of `parts`, counting from 0.
  Count part = 0;
  Count parts = 1;
  // The byte ranges of the metadata entries that describe the model, and not how this file stores it. An
  // export copies them.
  std::vector<Range> model_metadata;
};

// A tensor of a quantized type is left undecoded, and its reader takes ranges of whole blocks.
GgufFile read_gguf(const SharedFile& file);

}  // namespace quantscope
