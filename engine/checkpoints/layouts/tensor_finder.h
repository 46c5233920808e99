#pragma once

#include <unordered_map>

#include "engine/checkpoints/layouts/checkpoint_layout.h"

namespace quantscope {

// Finds tensors by name, such as the scales that belong to a weight. It is valid until a tensor is added,
// removed or renamed.
class TensorFinder {
 public:
  explicit TensorFinder(StoredTensors& tensors) : tensors_(tensors) {}
  // Returns null if there is no such tensor.
  StoredTensor* operator()(const std::string& name);

 private:
  StoredTensors& tensors_;
  std::unordered_map<std::string_view, StoredTensor*> index_;
};

}  // namespace quantscope
