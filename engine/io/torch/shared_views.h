// Tensors of one PyTorch file that show the same values.
#pragma once

#include "engine/io/torch/torch_tensors.h"

namespace quantscope {

// `views` has the view of each of the shard's tensors. Of the weights with one view, the input embedding or
// else the first is the weight, and the others become its tied copies. A note counts the weights that show
// the same values in another arrangement.
void mark_tied_copies(Shard& shard, const std::vector<TorchTensors::View>& views);

}  // namespace quantscope
