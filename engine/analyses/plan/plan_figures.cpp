#include "engine/analyses/plan/plan_figures.h"

#include <algorithm>
#include <cmath>

#include "engine/analyses/formats/survey_figures.h"
#include "engine/analyses/model/model_figures.h"
#include "engine/analyses/plan/plan_report.h"
#include "engine/checkpoints/tensor_names.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

TradeOffPlot cost_curve(const Planner& planner, const Plan& plan) {
  const auto point_at = [&](const Offer& offer) {
    return Point{bits_per_weight(offer.bytes, plan.elements).value_or(0), offer.cost};
  };
  const auto details_of = [&](const Offer& offer) -> std::vector<Details::Line> {
    return {{"Cost", number_text(offer.cost)},
            {"Bits per weight", number_text(point_at(offer).x)},
            {"Size", short_bytes(offer.bytes)}};
  };
  std::string cost = cost_name(plan.basis);
  cost[0] = static_cast<char>(cost[0] - 'a' + 'A');
  TradeOffPlot plot{.x = {"Bits per weight, all counted"},
                    .y = {cost, PlotAxis::Scale::log10},
                    .groups = {{"This plan", Series::Kind::dots},
                               {"One format for all", Series::Kind::dots, grey_colour(0)}},
                    .lines = {{.name = "Best plans"}},
                    .placeholder = "Nothing here has a cost to draw."};
  std::vector<Point>& curve = plot.lines[0].points;
  for (const Offer& corner : planner.frontier()) {
    constexpr double kFinestBits = 0.01;
    if (corner.cost > 0 && (curve.empty() || point_at(corner).x > curve.back().x + kFinestBits))
      curve.push_back(point_at(corner));
  }
  // Formats of 16 bits would squeeze the rest into a corner.
  const double widest = std::max(10.0, 1.1 * point_at(plan.total).x);
  for (const UniformPlan& uniform : planner.uniform_plans()) {
    if (uniform.total.cost <= 0 || (point_at(uniform.total).x > widest && plot.points.size() > 1)) continue;
    plot.points.push_back(
        {.at = point_at(uniform.total),
         .label = short_label(uniform.format),
         .group = 1,
         .is_hollow = !uniform.holds_all,
         .is_faint = true,
         .is_ringed = plan.best_uniform && plan.best_uniform->format.canonical == uniform.format.canonical,
         .details = details_of(uniform.total),
         .key = uniform.total.bytes});
    if (!uniform.holds_all) plot.points.back().details.push_back({"Not held", "some tensors are kept"});
  }
  if (!planner.mixture_plans().empty())
    plot.groups.push_back({"llama.cpp's mixtures", Series::Kind::dots, kind_colour(15)});
  for (const MixturePlan& mixture : planner.mixture_plans()) {
    if (mixture.total.cost > 0)
      plot.points.push_back({.at = point_at(mixture.total),
                             .label = mixture.name,
                             .group = 2,
                             .details = details_of(mixture.total),
                             .key = mixture.total.bytes});
  }
  if (plan.total.cost > 0)
    plot.points.push_back({.at = point_at(plan.total),
                           .label = "This plan",
                           .is_joined = true,
                           .is_featured = true,
                           .details = details_of(plan.total),
                           .key = plan.total.bytes});
  std::ranges::stable_sort(plot.points, {}, [](const TradeOff& point) { return point.at.x; });
  return plot;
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
    map.roles.push_back(split(split_name(tensors[i]->name).role, '.').back());
    map.cells.insert(map.cells.end(), map.layers.size(), i);
  }
  return map;
}

std::vector<std::size_t> lasting_colours(const Words& names, const HeatMap* earlier) {
  constexpr std::size_t kNew = SIZE_MAX;
  std::vector<std::size_t> colours(names.size(), kNew);
  for (std::size_t i = 0; earlier != nullptr && i < earlier->names.size(); ++i) {
    if (const auto same = std::ranges::find(names, earlier->names[i]); same != names.end())
      colours[same - names.begin()] = earlier->name_colours[i];
  }
  std::size_t next = kind_colour(0);
  for (std::size_t& colour : colours) {
    while (std::ranges::count(colours, next) > 0) ++next;
    if (colour == kNew) colour = next;
  }
  return colours;
}

double planned_bits(const PlannedTensor& tensor) {
  return bits_per_weight(tensor.offer.bytes, tensor.info->elements).value_or(NAN);
}

HeatMap format_map(const std::shared_ptr<const Plan>& plan, const LayerMap& layers, const HeatMap* earlier) {
  const auto label_of = [&](std::size_t tensor) {
    const Treatment& treatment = plan->tensors[tensor].treatment;
    return treatment.format ? short_label(*treatment.format) : treatment.text();
  };
  std::map<std::string, double> bits;
  for (const std::optional<std::size_t> tensor : layers.cells) {
    if (tensor) bits.emplace(label_of(*tensor), planned_bits(plan->tensors[*tensor]));
  }
  Words names;
  for (const auto& entry : bits) names.push_back(entry.first);
  std::ranges::stable_sort(names, {}, [&](const std::string& name) { return bits[name]; });
  HeatMap map = layer_heat_map(
      layers,
      [&](std::size_t tensor) {
        return static_cast<double>(std::ranges::find(names, label_of(tensor)) - names.begin());
      },
      [&](std::size_t tensor) { return plan->tensors[tensor].index; });
  map.unit = "Format";
  map.scale = HeatMap::Scale::named;
  map.names = names;
  map.name_colours = lasting_colours(names, earlier);
  map.describe = [plan, cells = layers.cells](Count, Count, const HeatGrid&, std::size_t cell) {
    if (!cells[cell]) return Details{"No such tensor"};
    const PlannedTensor& tensor = plan->tensors[*cells[cell]];
    return Details{printable(tensor.info->name),
                   {{"Format", tensor.treatment.text()},
                    {"Bits per weight", number_text(planned_bits(tensor))},
                    {"Cost", number_text(tensor.offer.cost)}}};
  };
  return map;
}

}  // namespace

std::vector<Figure> plan_figures(const Planner& planner, const std::shared_ptr<const Plan>& plan,
                                 const HeatMap* earlier) {
  const std::string caption = title_of(plan->source->catalog()) + " · " + short_bytes(plan->total.bytes) +
                              (plan->is_preview ? " · preview" : "");
  std::vector<Figure> figures = {{"plan-curve", "Cost against size", caption, cost_curve(planner, *plan)}};
  if (const LayerMap layers = plan_layers(*plan); !layers.cells.empty())
    figures.push_back({"plan-map", "Formats by layer and role", caption, format_map(plan, layers, earlier)});
  return figures;
}

}  // namespace quantscope
