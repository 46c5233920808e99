// What `analyze` and `compare` have in common.
#pragma once

#include <memory>

#include "app/cli/command.h"
#include "engine/core/tensor_source.h"
#include "engine/formats/format.h"

namespace quantscope::cli {

std::vector<Parameter> model_report_parameters();
void report_on_model(const Arguments& arguments, const std::shared_ptr<const TensorSource>& source,
                     const std::vector<Format>& formats);

}  // namespace quantscope::cli
