#pragma once

#include "engine/io/stored_tensor.h"

namespace quantscope {

struct GgufFile {
  Shard shard;
  // Of a model that is split over several files.
  Count part = 0;
  Count parts = 1;
};

GgufFile read_gguf(const SharedFile& file);

}  // namespace quantscope
