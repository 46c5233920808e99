// Opens tensors that are in the caller's memory, as if they had been saved to a file.
#pragma once

#include <memory>

#include "engine/core/tensor_source.h"
#include "engine/io/stored_tensor.h"

namespace quantscope {

// A tensor that the caller owns. It must stay alive and unchanged while its values are read.
struct MemoryTensor {
  std::string name;
  Shape shape;
  std::string type;                   // as `list` shows it, such as bf16 or i64
  const void* data = nullptr;         // the value whose indices are all zero
  std::vector<std::int64_t> strides;  // counted in values, and perhaps negative; empty for row-major order
  // If this is set, the tensor is on another device and `data` only identifies it. The function returns a
  // row-major copy in host memory.
  std::function<std::shared_ptr<const void>()> copy_to_host;
  std::string unread_because;  // if this is set, the tensor has no values that can be read
  bool is_optimizer_state = false;
};

struct MemoryModel {
  std::string label;
  std::vector<MemoryTensor> tensors;
  std::string config;  // the text of a config.json, or empty
  // The folder or the OWNER/NAME that it was loaded from, which supplies its tokenizer. It may be empty.
  std::string origin;
};

// Decodes the same layouts as for a file.
std::unique_ptr<TensorSource> open_memory(const MemoryModel& model);

}  // namespace quantscope
