#pragma once

#include <vector>

#include "engine/core/tensor_info.h"
#include "engine/io/input_file.h"

namespace quantscope {

struct StoredTensor {
  TensorInfo info;
  Count file_offset = 0;
};

// Reads and checks the header alone: every tensor returned lies within the file, apart from the others.
std::vector<StoredTensor> read_safetensors_header(const InputFile& file);

}  // namespace quantscope
