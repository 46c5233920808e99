#include "ui/pages/plan/plan_figures.h"

#include <algorithm>
#include <cmath>

#include "engine/analyses/plan/plan_report.h"
#include "engine/checkpoints/tensor_names.h"
#include "ui/models/qt_text.h"
#include "ui/pages/formats/formats_figures.h"
#include "ui/pages/model/model_figures.h"

namespace quantscope::ui {
namespace {

QString treatment_label(const Treatment& treatment) {
  return treatment.format ? short_label(*treatment.format) : qt_text(treatment.text());
}

std::vector<std::size_t> lasting_colours(const QStringList& names, const HeatMapData& earlier) {
  constexpr std::size_t kNew = SIZE_MAX;
  std::vector<std::size_t> colours;
  for (const QString& name : names)
    colours.push_back(earlier.names.contains(name) ? earlier.name_colours[earlier.names.indexOf(name)]
                                                   : kNew);
  std::size_t next = 0;
  for (std::size_t& colour : colours) {
    while (std::ranges::count(colours, next) > 0) ++next;
    if (colour == kNew) colour = next;
  }
  return colours;
}

}  // namespace

TradeOffData plan_chart(const Planner& planner, const Plan& plan) {
  const auto point_at = [&](const Offer& offer) {
    return QPointF(bits_per_weight(offer.bytes, plan.elements).value_or(0), offer.cost);
  };
  const auto details_of = [&](const Offer& offer) -> std::vector<ReadOut::Line> {
    return {{"Cost", number_text(offer.cost)},
            {"Bits per weight", number_text(point_at(offer).x())},
            {"Size", qt_text(short_bytes(offer.bytes))}};
  };
  QString cost = qt_text(cost_name(plan.basis));
  cost[0] = cost[0].toUpper();
  TradeOffData chart{.x = {"Bits per weight, all counted"},
                     .y = {cost, PlotAxis::Scale::log10},
                     .groups = {{.name = "This plan", .kind = Series::Kind::dots, .colour = 1},
                                {.name = "One format for all", .kind = Series::Kind::dots, .colour = 7}},
                     .lines = {{.name = "Best plans", .colour = 0}},
                     .placeholder = "Nothing here has a cost to draw."};
  std::vector<QPointF>& curve = chart.lines[0].points;
  for (const Offer& corner : planner.frontier()) {
    constexpr double kFinestBits = 0.01;
    if (corner.cost > 0 && (curve.empty() || point_at(corner).x() > curve.back().x() + kFinestBits))
      curve.push_back(point_at(corner));
  }
  // Formats of 16 bits would squeeze the rest into a corner.
  const double widest = std::max(10.0, 1.1 * point_at(plan.total).x());
  for (const UniformPlan& uniform : planner.uniform_plans()) {
    if (uniform.total.cost <= 0 || (point_at(uniform.total).x() > widest && chart.points.size() > 1))
      continue;
    chart.points.push_back(
        {.at = point_at(uniform.total),
         .label = short_label(uniform.format),
         .group = 1,
         .is_hollow = !uniform.holds_all,
         .is_faint = true,
         .is_ringed = plan.best_uniform && plan.best_uniform->format.canonical == uniform.format.canonical,
         .details = details_of(uniform.total),
         .key = uniform.total.bytes});
    if (!uniform.holds_all) chart.points.back().details.push_back({"Not held", "some tensors are kept"});
  }
  if (plan.total.cost > 0) {
    chart.points.push_back({.at = point_at(plan.total),
                            .label = "This plan",
                            .is_joined = true,
                            .is_featured = true,
                            .details = details_of(plan.total),
                            .key = plan.total.bytes});
  }
  std::ranges::stable_sort(chart.points, {}, [](const TradeOff& point) { return point.at.x(); });
  return chart;
}

LayerMap plan_layers(const Plan& plan) {
  std::vector<const TensorInfo*> tensors(plan.tensors.size());
  std::ranges::transform(plan.tensors, tensors.begin(), [](const PlannedTensor& tensor) {
    return tensor.is_quantizable ? tensor.info : nullptr;
  });
  LayerMap map = layer_map(tensors);
  // Embeddings are in no layer, but are often the largest choice of all. Each takes a whole row.
  constexpr std::size_t kMostOtherRows = 4;
  std::vector<std::size_t> others;
  for (std::size_t i = 0; !map.cells.empty() && i < tensors.size(); ++i) {
    if (tensors[i] != nullptr && split_name(tensors[i]->name).layer.empty()) others.push_back(i);
  }
  std::ranges::stable_sort(others, std::greater(), [&](std::size_t i) { return tensors[i]->elements; });
  others.resize(std::min(others.size(), kMostOtherRows));
  for (const std::size_t i : others) {
    const std::vector<std::string> parts = split(split_name(tensors[i]->name).role, '.');
    map.roles.push_back(parts.back());
    map.cells.insert(map.cells.end(), map.layers.size(), i);
  }
  return map;
}

HeatMapData plan_heat_map(const std::shared_ptr<const Plan>& plan, const LayerMap& map,
                          const HeatMapData& earlier) {
  const auto bits_of = [](const PlannedTensor& tensor) {
    return bits_per_weight(tensor.offer.bytes, tensor.info->elements).value_or(NAN);
  };
  std::map<QString, double> bits;
  for (const std::optional<std::size_t> place : map.cells) {
    if (place) bits.emplace(treatment_label(plan->tensors[*place].treatment), bits_of(plan->tensors[*place]));
  }
  QStringList names;
  for (const auto& entry : bits) names.append(entry.first);
  std::stable_sort(names.begin(), names.end(),
                   [&](const QString& a, const QString& b) { return bits[a] < bits[b]; });
  HeatMapData data = layer_heat_frame(map, [&](std::size_t tensor) {
    return static_cast<double>(names.indexOf(treatment_label(plan->tensors[tensor].treatment)));
  });
  data.unit = "Format";
  data.scale = HeatMapData::Scale::named;
  data.names = names;
  data.name_colours = lasting_colours(names, earlier);
  data.describe = [plan, bits_of, cells = map.cells](Count, Count, const HeatGrid&, std::size_t cell) {
    const std::optional<std::size_t> place = cells[cell];
    if (!place) return ReadOut{"No such tensor"};
    const PlannedTensor& tensor = plan->tensors[*place];
    return ReadOut{name_text(tensor.info->name),
                   {{"Format", qt_text(tensor.treatment.text())},
                    {"Bits per weight", number_text(bits_of(tensor))},
                    {"Cost", number_text(tensor.offer.cost)}}};
  };
  return data;
}

}  // namespace quantscope::ui
