// The figures of a survey of formats.
#pragma once

#include "engine/analyses/formats/survey_command.h"

namespace quantscope {

// Returns the family's place in the palette.
std::size_t family_colour(const std::string& family);
// Returns a name that is short enough for a chart, such as "int4 g128 f16 zero".
std::string short_label(const Format& format);

// A point's key is its place in the survey.
TradeOffPlot survey_plot(const Survey& survey, const SurveyView& view);
StackedBars size_bars(const Survey& survey, const FormatColours& chosen);

}  // namespace quantscope
