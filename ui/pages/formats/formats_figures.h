// A survey as the data of its figures.
#pragma once

#include "engine/analyses/formats/survey.h"
#include "ui/charts/stacked_bars.h"
#include "ui/charts/trade_off_chart.h"
#include "ui/state/workspace.h"

namespace quantscope::ui {

std::size_t family_colour(const std::string& family);
// Short enough for a chart: int4 g128 f16 zero.
QString short_label(const Format& format);

// Of the formats whose codes have bits in this range. Those of the workspace are ringed.
TradeOffData survey_chart(const Survey& survey, Range code_bits, bool weighted, const Workspace& workspace);
// Of the workspace's formats.
StackedBarData size_bars(const Survey& survey, const Workspace& workspace);

}  // namespace quantscope::ui
