// Finds the tensors among the objects of a pickle that PyTorch wrote.
#pragma once

#include "engine/io/torch/torch_storage.h"

namespace quantscope {

// Names each tensor by the keys that lead to it, joined with dots. The tensors are in the pickle's order.
// Those within an optimizer's state_dict are marked as optimizer state.
Shard collect_torch_tensors(const TorchPickle& source);

}  // namespace quantscope
