// The figures of optimizers and of their moments.
#pragma once

#include "engine/analyses/adam/adam_comparison.h"
#include "engine/results/figure.h"

namespace quantscope {

// Returns the figures of the runs' course, those by role and layer, and the two of the moments if the run has
// them. A figure for which the problem has no values has no series.
std::vector<Figure> adam_figures(const AdamResult& adam, const SizeComparison& size);
// The run must have its pictures.
std::vector<Figure> tensor_moment_figures(const AdamResult& adam, const SizeComparison& size,
                                          std::size_t tensor);
// Returns "STEM-first-moment" and "STEM-second-moment".
std::vector<Figure> moment_figures(const MomentPicture& picture, const std::string& stem,
                                   const std::string& caption);

}  // namespace quantscope
