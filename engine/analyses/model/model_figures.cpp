#include "engine/analyses/model/model_figures.h"

#include <cmath>

#include "engine/analyses/columns.h"
#include "engine/analyses/model/summary.h"
#include "engine/checkpoints/tensor_names.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

using SharedModel = std::shared_ptr<const ModelResult>;
using ChartedTensors = std::shared_ptr<const std::vector<const TensorResult*>>;

std::string label_end(const std::string& name) {
  constexpr std::size_t kLongest = 28;
  std::string label = printable(name);
  if (label.size() <= kLongest) return label;
  std::size_t first = label.size() - kLongest;
  while ((label[first] & 0xC0) == 0x80) ++first;  // A character of UTF-8 stays whole.
  return "…" + label.substr(first);
}

// Layers that differ only in their number are named by it alone.
Words short_layer_names(Words layers) {
  const auto stem = [](const std::string& layer) { return layer.substr(0, layer.rfind('.') + 1); };
  const bool alike = std::ranges::all_of(
      layers, [&](const std::string& layer) { return stem(layer) == stem(layers.front()); });
  for (std::string& layer : layers) layer = label_end(layer.substr(alike ? stem(layer).size() : 0));
  return layers;
}

// Each layer's name stands at its first tensor.
PlotAxis tensor_axis(const std::vector<const TensorResult*>& tensors) {
  Words layers;
  std::vector<std::size_t> starts;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    std::string layer = split_name(tensors[i]->info->name).layer;
    if (layer.empty() || (!layers.empty() && layer == layers.back())) continue;
    layers.push_back(std::move(layer));
    starts.push_back(i);
  }
  PlotAxis axis{layers.size() > 1 ? "Tensors, by layer" : "Tensor", PlotAxis::Scale::whole,
                Words(tensors.size())};
  if (layers.size() > 1) {
    layers = short_layer_names(layers);
    for (std::size_t i = 0; i < layers.size(); ++i) axis.names[starts[i]] = layers[i];
  } else {
    for (std::size_t i = 0; i < tensors.size(); ++i)
      axis.names[i] = label_end(split_name(tensors[i]->info->name).role);
  }
  return axis;
}

// Completes a plot that has its horizontal axis.
XyPlot metric_plot(XyPlot plot, const SharedModel& model, const ChartedTensors& tensors,
                   const std::string& metric, const FormatColours& colours) {
  const bool is_share = metric == "zeroed_share";
  const bool is_weighted = metric == "weighted_sqnr_db";
  plot.y = {is_share ? "Zeroed (%)" : is_weighted ? "Weighted SQNR (dB)" : "SQNR (dB)"};
  const auto cell_of = metric_cell(is_weighted ? "sqnr_db" : metric);
  for (std::size_t i = 0; i < model->candidates.size(); ++i) {
    const Candidate& candidate = model->candidates[i];
    Series& series = plot.series.emplace_back(
        Series{candidate.label(), Series::Kind::dots, colour_in(colours, candidate.key(), i)});
    for (const TensorResult* tensor : *tensors) {
      const FormatResult& each = tensor->formats[i];
      double value = each.metrics ? number_in(cell_of(*each.metrics)).value_or(NAN) : NAN;
      if (is_weighted) value = each.weighted ? each.weighted->sqnr_db() : NAN;
      series.points.push_back({static_cast<double>(series.points.size()), is_share ? 100 * value : value});
    }
  }
  plot.describe_x = [model, tensors](double x) {
    return printable((*tensors)[static_cast<std::size_t>(x)]->info->name);
  };
  return plot;
}

HeatMap sqnr_map(const SharedModel& model, const LayerMap& layers, std::size_t candidate) {
  HeatMap map = layer_heat_map(
      layers,
      [&](std::size_t tensor) { return model->tensors[tensor]->counted_sqnr_db(candidate).value_or(NAN); },
      [&](std::size_t tensor) { return model->tensors[tensor]->selected.index; });
  map.unit = "SQNR (dB)";
  map.scale = HeatMap::Scale::low_is_hot;
  map.describe = [model, cells = layers.cells](Count, Count, const HeatGrid&, std::size_t cell) {
    if (!cells[cell]) return Details{"No such tensor"};
    const TensorResult& tensor = *model->tensors[*cells[cell]];
    Details details{printable(tensor.info->name)};
    for (std::size_t i = 0; i < model->candidates.size(); ++i)
      details.lines.push_back(
          {model->candidates[i].label(), number_text(tensor.counted_sqnr_db(i).value_or(NAN)) + " dB"});
    return details;
  };
  return map;
}

}  // namespace

HeatMap layer_heat_map(const LayerMap& layers, const std::function<double(std::size_t)>& value_of,
                       const std::function<std::size_t(std::size_t)>& catalog_index_of) {
  HeatMap map{.x = {"Layer", PlotAxis::Scale::whole, short_layer_names(layers.layers)},
              .y = {{}, PlotAxis::Scale::whole},
              .rows = layers.roles.size(),
              .columns = layers.layers.size(),
              .overview = {.height = layers.roles.size(), .width = layers.layers.size()}};
  for (const std::string& role : layers.roles) map.y.names.push_back(printable(role));
  for (const std::optional<std::size_t> tensor : layers.cells) {
    map.overview.cells.push_back(tensor ? static_cast<float>(value_of(*tensor)) : NAN);
    map.tensors.push_back(tensor ? std::optional(catalog_index_of(*tensor)) : std::nullopt);
  }
  return map;
}

std::vector<Figure> model_figures(const ModelResult& model, const FormatColours& colours) {
  const auto owner = std::make_shared<const ModelResult>(model);
  const auto tensors = std::make_shared<std::vector<const TensorResult*>>();
  XyPlot frame{.placeholder = model.is_complete() ? "No tensor has a finite figure to draw." : " "};
  for (const auto& tensor : model.tensors) {
    if (!tensor->counted_sqnr_db(0)) continue;
    tensors->push_back(tensor.get());
    frame.tensors.push_back(tensor->selected.index);
  }
  frame.x = tensor_axis(*tensors);

  const std::string source = title_of(model.source->catalog());
  // A lone candidate has no legend to name it.
  const std::string subject =
      model.candidates.size() == 1 ? source + " · " + model.candidates.front().label() : source;
  std::vector<Figure> figures;
  for (const auto& [metric, title] : {std::pair<std::string, const char*>("sqnr_db", "SQNR of each tensor"),
                                      {"weighted_sqnr_db", "Weighted SQNR of each tensor"},
                                      {"median_row_sqnr_db", "SQNR of each tensor's median row"},
                                      {"worst_row_sqnr_db", "SQNR of each tensor's worst row"},
                                      {"zeroed_share", "Share of each tensor's values zeroed"}}) {
    if (metric != "weighted_sqnr_db" || model.importance)
      figures.push_back({metric, title, subject, metric_plot(frame, owner, tensors, metric, colours)});
  }
  const LayerMap layers = layer_map(model);
  for (std::size_t i = 0; !layers.cells.empty() && i < model.candidates.size(); ++i) {
    const std::string& label = model.candidates[i].label();
    figures.push_back({kLayerMapFigure, "SQNR by layer and role", fmt::format("{} · {}", source, label),
                       sqnr_map(owner, layers, i), label});
  }
  return figures;
}

}  // namespace quantscope
