// Leads from a group of weights on the Quality page to the error of one of its tensors.
#pragma once

#include "engine/analyses/quality/weight_groups.h"
#include "ui/state/services.h"

namespace quantscope::ui {

// Finds the group that `is_wanted` accepts, and returns its matrix with the lowest SQNR on the Model page. It
// also makes the workspace show the error of this candidate of the command: its format for that tensor, or
// its checkpoint. Throws if a plan cannot be read.
std::optional<std::size_t> turn_to_blamed_tensor(Services& services, const Invocation& command,
                                                 const std::string& candidate, GroupBy by,
                                                 const std::function<bool(const NamedGroup&)>& is_wanted);

}  // namespace quantscope::ui
