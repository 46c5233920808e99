// The error between two checkpoints.
#pragma once

#include "engine/analyses/model/model_analysis.h"

namespace quantscope {

// A row for each tensor and format. In a comparison, the tensors that only the other has come last.
Table tensor_table(const ModelResult& result);
// What could not be compared, or nothing.
std::string mismatch_statement(const ModelResult& result);

}  // namespace quantscope
