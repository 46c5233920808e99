// NumPy arrays in a pickle. Their values lie within the pickle itself.
#pragma once

#include "engine/io/torch/torch_storage.h"

namespace quantscope {

// Returns nothing unless the call rebuilds a NumPy array of plain values.
std::optional<StoredTensor> pickled_array(const TorchPickle& source, const Pickle::Value& call,
                                          const std::string& name);

}  // namespace quantscope
