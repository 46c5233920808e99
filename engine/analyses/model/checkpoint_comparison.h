// The parts of a model's table and finding that are specific to comparing two checkpoints.
#pragma once

#include "engine/analyses/model/model_analysis.h"
#include "engine/results/result.h"

namespace quantscope {

// Returns a row for each tensor and candidate. In a comparison, tensors that only the other checkpoint has
// come last.
Table tensor_table(const ModelResult& result);
// Names the tensors that could not be compared, or returns an empty string. `result` must be a comparison.
std::string mismatch_statement(const ModelResult& result);
// Returns a row for each setting in which the two models differ. `command` is the one that compares.
NamedTable settings_table(const OtherCheckpoint& checkpoint, Invocation command);
// Adds those settings, if there are any, to the finding, the warnings and the tables.
void add_setting_differences(Result& result, const OtherCheckpoint& checkpoint, const Invocation& command);

}  // namespace quantscope
