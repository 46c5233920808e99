// The error between two checkpoints. The other one is analysed as if it were a format.
#pragma once

#include "engine/analyses/model/model_analysis.h"

namespace quantscope {

// Throws when no name matches.
Format counterpart_format(const Catalog& original, std::shared_ptr<const TensorSource> other);

// A row for each tensor and format. In a comparison, the tensors that only the other has come last.
Table tensor_table(const ModelResult& result);
// What could not be compared, or nothing.
std::string mismatch_statement(const ModelResult& result);

}  // namespace quantscope
