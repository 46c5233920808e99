// What the figures of training runs share.
#pragma once

#include "engine/results/figure.h"
#include "engine/training/training_log.h"

namespace quantscope {

// Returns the mean over the seeds as a line, within a band from the lowest seed to the highest.
Series spread_series(const std::string& name, std::size_t colour, const std::vector<Spread>& spreads,
                     double factor);
// Rings the series at the step where one of its runs diverged, if one did.
void mark_divergence(XyPlot& plot, const Series& series, std::optional<Count> step);

}  // namespace quantscope
