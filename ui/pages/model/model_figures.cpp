#include "ui/pages/model/model_figures.h"

#include <algorithm>
#include <cmath>

#include "engine/analyses/columns.h"
#include "engine/checkpoints/tensor_names.h"
#include "ui/models/qt_text.h"

namespace quantscope::ui {
namespace {

QString shortened(const QString& label) {
  constexpr qsizetype kLongest = 28;
  return label.size() > kLongest ? "…" + label.right(kLongest) : label;
}

// Layers that differ only in their number are named by it alone.
QStringList short_layer_names(const std::vector<std::string>& layers) {
  const auto stem = [](const std::string& layer) { return layer.substr(0, layer.rfind('.') + 1); };
  const bool alike = std::all_of(layers.begin(), layers.end(), [&](const std::string& layer) {
    return stem(layer) == stem(layers.front());
  });
  QStringList names;
  for (const std::string& layer : layers)
    names.append(shortened(name_text(layer.substr(alike ? stem(layer).size() : 0))));
  return names;
}

// Each layer's name at its first tensor.
PlotAxis tensor_axis(const std::vector<const TensorResult*>& tensors) {
  std::vector<std::string> layers;
  std::vector<qsizetype> starts;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    std::string layer = split_name(tensors[i]->info->name).layer;
    if (layer.empty() || (!layers.empty() && layer == layers.back())) continue;
    layers.push_back(std::move(layer));
    starts.push_back(static_cast<qsizetype>(i));
  }
  PlotAxis axis{layers.size() > 1 ? "Tensors, by layer" : "Tensor", PlotAxis::Scale::whole};
  if (layers.size() > 1) {
    axis.names.resize(static_cast<qsizetype>(tensors.size()));
    const QStringList names = short_layer_names(layers);
    for (qsizetype i = 0; i < names.size(); ++i) axis.names[starts[static_cast<std::size_t>(i)]] = names[i];
  } else {
    for (const TensorResult* tensor : tensors)
      axis.names.append(shortened(name_text(split_name(tensor->info->name).role)));
  }
  return axis;
}

}  // namespace

std::vector<const TensorResult*> charted_tensors(const ModelResult& result) {
  std::vector<const TensorResult*> tensors;
  for (const auto& tensor : result.tensors) {
    if (tensor->counted_sqnr_db(0)) tensors.push_back(tensor.get());
  }
  return tensors;
}

ChartData model_chart(const ModelResult& result, const std::string& metric,
                      const std::vector<std::size_t>& colours) {
  const std::vector<const TensorResult*> tensors = charted_tensors(result);
  const bool is_share = column(metric).style == Column::Style::share;
  ChartData chart{.x = tensor_axis(tensors),
                  .y = {is_share ? "Zeroed (%)" : "SQNR (dB)"},
                  .placeholder = result.is_complete() ? "No tensor has a finite figure to draw." : " "};
  const bool is_weighted = metric == "weighted_sqnr_db";
  if (is_weighted) chart.y.title = "Weighted SQNR (dB)";
  const auto value_of = [is_weighted, cell_of = metric_cell(is_weighted ? "sqnr_db" : metric)](
                            const FormatResult& each) -> double {
    if (is_weighted) return each.weighted ? each.weighted->sqnr_db() : NAN;
    return each.metrics ? number_in(cell_of(*each.metrics)).value_or(NAN) : NAN;
  };
  for (std::size_t format = 0; format < result.formats.size(); ++format) {
    Series& series = chart.series.emplace_back(Series{
        .name = qt_text(result.formats[format].spec), .kind = Series::Kind::dots, .colour = colours[format]});
    for (const TensorResult* tensor : tensors) {
      const double value = value_of(tensor->formats[format]);
      series.points.emplace_back(static_cast<double>(series.points.size()), is_share ? 100 * value : value);
    }
  }
  chart.describe_x = [owner = result, tensors](double x) {
    return name_text(tensors[static_cast<std::size_t>(x)]->info->name);
  };
  return chart;
}

HeatMapData layer_heat_frame(const LayerMap& map, const std::function<double(std::size_t tensor)>& value_of) {
  HeatMapData data{.x = {"Layer", PlotAxis::Scale::whole, short_layer_names(map.layers)},
                   .y = {{}, PlotAxis::Scale::whole},
                   .rows = map.roles.size(),
                   .columns = map.layers.size(),
                   .overview = {.height = map.roles.size(), .width = map.layers.size()}};
  for (const std::string& role : map.roles) data.y.names.append(name_text(role));
  for (const std::optional<std::size_t> tensor : map.cells)
    data.overview.cells.push_back(tensor ? static_cast<float>(value_of(*tensor)) : NAN);
  return data;
}

HeatMapData layer_heat_map(const ModelResult& result, const LayerMap& map, std::size_t format) {
  HeatMapData data = layer_heat_frame(
      map, [&](std::size_t tensor) { return result.tensors[tensor]->counted_sqnr_db(format).value_or(NAN); });
  data.unit = "SQNR (dB)";
  data.scale = HeatMapData::Scale::low_is_hot;
  data.describe = [owner = result, cells = map.cells](Count, Count, const HeatGrid&, std::size_t cell) {
    const std::optional<std::size_t> place = cells[cell];
    if (!place) return ReadOut{"No such tensor"};
    const TensorResult& tensor = *owner.tensors[*place];
    ReadOut shown{name_text(tensor.info->name)};
    for (std::size_t i = 0; i < owner.formats.size(); ++i) {
      shown.lines.push_back(
          {qt_text(owner.formats[i].spec), number_text(tensor.counted_sqnr_db(i).value_or(NAN)) + " dB"});
    }
    return shown;
  };
  return data;
}

}  // namespace quantscope::ui
