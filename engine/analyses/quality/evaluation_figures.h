// The figures of an evaluation.
#pragma once

#include "engine/analyses/quality/evaluation.h"

namespace quantscope {

// `quality` is of all candidates. Each candidate also has `text` and, with groups, `blame`, and its label is
// the group of those figures.
std::vector<Figure> evaluation_figures(const Evaluation& evaluation, const EvaluateOptions& options,
                                       const FormatColours& colours);

}  // namespace quantscope
