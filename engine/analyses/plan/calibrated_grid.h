// Costs a plan's choices by running the model on a calibration text.
#pragma once

#include "engine/analyses/plan/plan_command.h"

namespace quantscope {

// Fills an unmeasured grid with predicted KL divergences, and refines them if the options ask for that.
ErrorGrid calibrate_grid(ErrorGrid grid, const PlanOptions& options, const PlanSettings& settings,
                         Context& context);

}  // namespace quantscope
