// The figures of a model's analysis.
#pragma once

#include "engine/analyses/context.h"
#include "engine/analyses/model/layer_map.h"
#include "engine/analyses/model/model_analysis.h"

namespace quantscope {

// The name of the map by layer and role. There is one for each candidate, whose label is its group.
inline constexpr const char* kLayerMapFigure = "layer-map";

// Each chart is named after the column that it shows. A model without layers has no maps.
std::vector<Figure> model_figures(const ModelResult& model, const FormatColours& colours);

// Returns a map's axes and cells. Both functions take a place in the list that `layers` was made from.
HeatMap layer_heat_map(const LayerMap& layers, const std::function<double(std::size_t)>& value_of,
                       const std::function<std::size_t(std::size_t)>& catalog_index_of);

}  // namespace quantscope
