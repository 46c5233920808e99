#pragma once

#include "engine/io/stored_tensor.h"

namespace quantscope {

struct GgufFile {
  Shard shard;
  // Of a model that is split over several files.
  Count part = 0;
  Count parts = 1;
  // The bytes of the entries that say nothing of how this file is stored.
  std::vector<Range> model_metadata;
};

GgufFile read_gguf(const SharedFile& file);

}  // namespace quantscope
