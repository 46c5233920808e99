// The figures of the inputs of a model's matrices.
#pragma once

#include "engine/analyses/context.h"
#include "engine/calibration/input_statistics.h"

namespace quantscope {

// `formats` are those that the statistics have tried. A layer's experts are drawn as their worst.
std::vector<Figure> activations_figures(const LanguageModel& model, const SiteStatistics& inputs,
                                        const std::vector<Format>& formats, const std::string& caption,
                                        const FormatColours& colours);

}  // namespace quantscope
