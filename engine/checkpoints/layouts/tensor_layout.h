// Where tensors go in a file that is written, and the header that says so.
#pragma once

#include <filesystem>

#include "engine/io/stored_tensor.h"

namespace quantscope {

struct OutputTensor {
  std::string name;
  Shape shape;
  std::string type;  // as listed: f32, i64...
  Count bytes = 0;
  Count offset = 0;  // in the file; set by what follows
};

struct FileLayout {
  std::string header;
  Count bytes = 0;  // of the whole file
};

FileLayout lay_out_safetensors(std::vector<OutputTensor>& tensors, const Metadata& metadata);
// With the metadata of that GGUF file.
FileLayout lay_out_gguf(std::vector<OutputTensor>& tensors, const std::filesystem::path& model);

}  // namespace quantscope
