// Tables that need no values to be read.
#pragma once

#include "engine/core/tensor_source.h"
#include "engine/results/table.h"

namespace quantscope {

// What a preset excludes is listed, with a note; what the user excludes is not.
Table tensor_listing(const std::shared_ptr<const TensorSource>& source, const Rules& rules);

Table format_listing();

}  // namespace quantscope
