// Parameters that several commands take, each group with the function that reads it.
#pragma once

#include <memory>

#include "app/cli/command.h"
#include "engine/backends/execution.h"
#include "engine/calibration/importance.h"
#include "engine/core/tensor_source.h"
#include "engine/devices/backend_choice.h"

namespace quantscope::cli {

std::vector<Parameter> source_parameters();
std::shared_ptr<const TensorSource> source_from(const Arguments& arguments);

std::uint64_t seed_from(const Arguments& arguments);

// By --tensor, which a source of one tensor does not need.
std::size_t tensor_from(const Arguments& arguments, const Catalog& catalog);

// Those that pick tensors, and those that say how a tensor is laid out.
std::vector<Parameter> selection_parameters();
std::vector<Parameter> layout_parameters();
Parameter keep_parameter();
Rules rules_from(const Arguments& arguments);

Parameter importance_parameter();
SharedImportance importance_from(const Arguments& arguments, const Catalog& catalog);

Parameter optimizer_parameter(const std::string& by_default);

std::vector<Parameter> engine_parameters();
// Zero where none is given.
int threads_from(const Arguments& arguments);
// It shows progress on a terminal for as long as it lives.
std::unique_ptr<Execution> execution_from(const Arguments& arguments, const Work& work);

}  // namespace quantscope::cli
