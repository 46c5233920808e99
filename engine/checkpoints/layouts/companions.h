// Tensors that mean something only together with others, and tensors that are several.
#pragma once

#include <unordered_map>

#include "engine/core/notice.h"
#include "engine/io/stored_tensor.h"

namespace quantscope {

using StoredTensors = std::vector<StoredTensor>;

// Makes FP8 weights read as float32, times their scales. `config_block` is that of the model's config, or
// empty.
void decode_fp8_weights(StoredTensors& tensors, const Shape& config_block, Notices& notes);
// GPTQ, AWQ, bitsandbytes and the like: their parts are not weights, and their codes are not numbers.
void mark_packed_weights(StoredTensors& tensors, Notices& notes);
// A stack of experts becomes NAME.0, NAME.1...
void slice_expert_stacks(StoredTensors& tensors);

// By name, for as long as no tensor is added or renamed.
class TensorFinder {
 public:
  explicit TensorFinder(StoredTensors& tensors) : tensors_(tensors) {}
  // Null where there is none.
  StoredTensor* operator()(const std::string& name);

 private:
  StoredTensors& tensors_;
  std::unordered_map<std::string_view, StoredTensor*> index_;
};

}  // namespace quantscope
