// The views of one tensor by name, for the window and the command line alike.
#pragma once

#include <variant>

#include "engine/analyses/tensor/error_profile.h"
#include "engine/analyses/tensor/histograms.h"
#include "engine/analyses/tensor/largest_values.h"
#include "engine/analyses/tensor/sweeps.h"

#include "engine/devices/backend_choice.h"

namespace quantscope {

using ViewData = std::variant<Histogram, std::vector<ProfileLine>, std::vector<CodeUse>,
                              std::vector<LargeValue>, std::vector<BlockPoint>, std::vector<ClipPoint>>;

struct ViewResult {
  ViewData data;
  Table table;
};

const std::vector<std::string>& view_names();

// False where the format has nothing of what the view shows.
bool has_view(const Format& format, const std::string& view);

Work view_work(const InspectedTensor& tensor, const std::string& view);

// Only `histogram` and `errors` take a range.
ViewResult inspect(const InspectedTensor& tensor, const std::string& view, std::optional<Interval> range,
                   Execution& execution);

}  // namespace quantscope
