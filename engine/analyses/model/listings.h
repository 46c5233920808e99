// The tables of `list` and `formats`, which read no tensor values.
#pragma once

#include "engine/core/tensor_source.h"
#include "engine/results/table.h"

namespace quantscope {

// Tensors that the user's rules exclude are left out. Those that a preset excludes are listed with a note.
Table tensor_listing(const std::shared_ptr<const TensorSource>& source, const Rules& rules);

Table format_listing();

}  // namespace quantscope
