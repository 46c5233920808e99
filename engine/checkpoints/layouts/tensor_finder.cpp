#include "engine/checkpoints/layouts/tensor_finder.h"

namespace quantscope {

StoredTensor* TensorFinder::operator()(const std::string& name) {
  if (index_.empty()) {
    for (StoredTensor& tensor : tensors_) index_[tensor.info.name] = &tensor;
  }
  const auto found = index_.find(name);
  return found != index_.end() ? found->second : nullptr;
}

}  // namespace quantscope
