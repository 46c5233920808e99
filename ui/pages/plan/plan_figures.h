// A plan as the data of its figures.
#pragma once

#include "engine/analyses/model/layer_map.h"
#include "engine/analyses/plan/planner.h"
#include "ui/charts/heat_map_view.h"
#include "ui/charts/trade_off_chart.h"

namespace quantscope::ui {

// The key of a single format's point is its size.
TradeOffData plan_chart(const Planner& planner, const Plan& plan);

LayerMap plan_layers(const Plan& plan);
// Formats that the earlier map has too keep their colours.
HeatMapData plan_heat_map(const std::shared_ptr<const Plan>& plan, const LayerMap& map,
                          const HeatMapData& earlier);

}  // namespace quantscope::ui
