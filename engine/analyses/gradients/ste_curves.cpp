#include "engine/analyses/gradients/ste_curves.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "engine/analyses/columns.h"
#include "engine/core/checks.h"
#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/training/rounding/strips.h"

namespace quantscope {
namespace {

constexpr double kDifferenceSteps = 1e-4;
constexpr std::int64_t kMostCurvePoints = 1'000'000;

// What an estimator gives at one x. The last three are the forward value and the gradients for x and the
// step.
struct CurvePoint {
  float code = 0;
  float smoothed = 0;  // at an upstream gradient of 1
  std::array<float, 3> values{};
};

// `places` are values of x, or with `in_steps` of u.
std::vector<CurvePoint> curve_at(const CurveRequest& options, const Grid& grid, const Estimator& estimator,
                                 FloatSpan places, bool in_steps) {
  const Steps steps{places.size(), {options.step()}};
  const RoundingPlan plan{grid, &steps, estimator.rounding, static_cast<float>(options.settings.delta),
                          RandomKey{0, stream_for(Draw::rounding)}};
  const std::vector<float> upstream(cpu::kStripValues, static_cast<float>(options.upstream));
  math::Smoothing smoothing = options.settings.smoothing(options.step());
  smoothing.step = 1;
  std::vector<CurvePoint> points(places.size());
  for (Strips strips(plan, places); strips.next();) {
    if (in_steps) strips.take_values_as_steps();
    const std::span own(&points[strips.positions().begin], strips.positions().size());
    // Adding 0 turns -0 into 0.
    const auto take = [&](std::size_t which, FloatSpan values) {
      for (Count i = 0; i < own.size(); ++i) own[i].values[which] = values[i] + 0.0F;
    };
    take(0, strips.forward());
    take(1, strips.gradients(estimator.input, upstream.data()));
    take(2, strips.gradients(estimator.step, upstream.data()));
    const FloatSpan slopes = strips.smoothed_slopes(options.settings.sigma);
    for (Count i = 0; i < own.size(); ++i) {
      own[i].code = strips.levels()[i];
      own[i].smoothed = grid.kind() == GridKind::integer
                            ? math::smoothed_slope(smoothing, strips.in_steps()[i])
                            : slopes[i];
    }
  }
  return points;
}

float as_float(double value) {
  return static_cast<float>(std::clamp<double>(value, -FLT_MAX, FLT_MAX));
}

// Returns the place and the height of each jump of the staircase, in steps.
std::vector<Point> jumps_of(const Grid& grid) {
  const std::vector<float>& levels = grid.levels();
  std::vector<Point> jumps(levels.size() - 1);
  for (std::size_t i = 0; i < jumps.size(); ++i)
    jumps[i] = {levels[i] / 2 + levels[i + 1] / 2, double{levels[i + 1]} - levels[i]};
  return jumps;
}

double central_difference(const std::vector<Point>& jumps, double u) {
  double rise = 0;
  for (auto jump = std::ranges::upper_bound(jumps, u - kDifferenceSteps, {}, &Point::x);
       jump != jumps.end() && jump->x < u + kDifferenceSteps; ++jump)
    rise += jump->y;
  return rise / (2 * kDifferenceSteps);
}

// Returns the places, in steps, at which the staircase or a usual gate jumps.
std::vector<double> edges_of(const Grid& grid) {
  std::vector<double> edges = {-1, 1};
  if (!grid.is_dense()) {
    edges.insert(edges.end(), grid.levels().begin(), grid.levels().end());
    for (const Point& jump : jumps_of(grid)) edges.push_back(jump.x);
  }
  for (const float end : {grid.lowest(), grid.highest()}) {
    for (const float gaps : {-1.0F, -0.5F, 0.0F, 0.5F, 1.0F})
      edges.push_back(as_float(end + double{gaps} * grid.gap_at(end)));
    edges.push_back(-end);
  }
  std::ranges::sort(edges);
  return edges;
}

// Returns the positions at which to evaluate the curves, in units of the step. They include the edges.
std::vector<double> trace_positions(const CurveRequest& options, const Grid& grid, Interval range,
                                    Count points) {
  const double step = options.step();
  std::vector<double> positions;
  const auto add = [&](double u) {
    if (u * step >= range.low && u * step <= range.high) positions.push_back(u);
  };
  for (Count i = 0; i < points; ++i)
    positions.push_back(
        std::lerp(range.low, range.high, static_cast<double>(i) / static_cast<double>(points - 1)) / step);
  const double spacing = positions[1] - positions[0];
  const double sigma = 1 / static_cast<double>(options.settings.smoothing(options.step()).sharpness);
  std::ranges::for_each(edges_of(grid), add);
  // Add points around a peak of the smoothed derivative if the even points would miss it but it is visible.
  for (const Point& jump :
       sigma > 2 * spacing || spacing > 0.1 || grid.is_dense() ? std::vector<Point>() : jumps_of(grid)) {
    for (const double deviations : {-4.0, -2.0, -1.0, -0.5, 0.5, 1.0, 2.0, 4.0})
      add(jump.x + deviations * sigma);
  }
  std::ranges::sort(positions);
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  return positions;
}

CurveTraces::OfEstimator trace_estimator(const CurveRequest& options, const Grid& grid,
                                         const Estimator& estimator, const std::vector<double>& positions) {
  const std::vector<double> edges =
      grid.kind() == GridKind::stochastic ? std::vector<double>() : edges_of(grid);
  // Each position is evaluated just before, at and just after its place. Those differ only at an edge.
  std::vector<float> places;
  for (const double position : positions) {
    float u = as_float(position);
    // Rounding to float32 must not move a point that lies beside a jump onto the jump.
    if (u != position && std::ranges::binary_search(edges, double{u}))
      u = std::nextafter(u, position > u ? FLT_MAX : -FLT_MAX);
    const bool is_edge = std::ranges::binary_search(edges, position);
    places.insert(places.end(),
                  {is_edge ? std::nextafter(u, -FLT_MAX) : u, u, is_edge ? std::nextafter(u, FLT_MAX) : u});
  }
  const std::vector<CurvePoint> found = curve_at(options, grid, estimator, places, true);
  const std::array<double, 3> least_jumps = {0, 1e-4 * std::abs(options.upstream),
                                             1e-4 * std::abs(options.upstream)};
  std::array<Trace, 3> traces;
  for (std::size_t point = 0; point < positions.size(); ++point) {
    const double x = positions[point] * static_cast<double>(options.step());
    for (std::size_t i = 0; i < traces.size(); ++i) {
      const float at = found[3 * point + 1].values[i];
      const auto limit = [&](std::size_t side) {
        const float beside = found[3 * point + side].values[i];
        return places[3 * point] != places[3 * point + 2] && std::abs(beside - at) > least_jumps[i] ? beside
                                                                                                    : at;
      };
      if (!std::isfinite(at)) continue;
      const bool jumps = limit(0) != at || limit(2) != at;
      if (jumps) traces[i].push_back({x, limit(0)});
      traces[i].push_back({x, at});
      if (jumps) traces[i].push_back({x, limit(2)});
    }
  }
  return {std::move(traces[0]), std::move(traces[1]), std::move(traces[2])};
}

// Traces the central difference, which is a narrow box at each jump of the staircase.
Trace trace_difference(const CurveRequest& options, const Grid& grid, const std::vector<double>& positions) {
  const double step = options.step();
  const std::vector<Point> jumps = jumps_of(grid);
  Trace trace;
  for (const double u : positions)
    trace.push_back({u * step, options.upstream * central_difference(jumps, u) + 0.0});
  for (const Point& jump : grid.is_dense() ? std::vector<Point>() : jumps) {
    const double height = options.upstream * jump.y / (2 * kDifferenceSteps);
    for (const double side : {-1, 1}) {
      const double edge = jump.x + side * kDifferenceSteps;
      if (edge <= positions.front() || edge >= positions.back()) continue;
      for (const double y : {side < 0 ? 0 : height, height, side < 0 ? height : 0})
        trace.push_back({edge * step, y});
    }
  }
  std::ranges::stable_sort(trace, {}, &Point::x);
  return trace;
}

std::string signed_text(double value) {
  return (value < 0 ? "−" : "") + (std::isinf(value) ? "∞" : fmt::format("{:.4g}", std::abs(value)));
}

std::string gate_text(const Gate& gate, double step) {
  return fmt::format("{}{}, {}{}", gate.low.passes ? '[' : '(', signed_text(gate.low.at * step),
                     signed_text(gate.high.at * step), gate.high.passes ? ']' : ')');
}

// Says where a formula passes a gradient, as far as samples across the default range and far beyond it show.
std::string sampled_passage(CurveRequest options, const Grid& grid, const Estimator& estimator) {
  constexpr Count kSamples = 2001;
  constexpr Count kDoublings = 10;
  options.upstream = 1;
  std::vector<float> places;
  for (const double u : trace_positions(options, grid, default_curve_range(options), kSamples))
    places.push_back(as_float(u));
  for (Count doubling = 0; doubling < kDoublings; ++doubling) {
    places.insert(places.begin(), as_float(2.0 * places.front()));
    places.push_back(as_float(2.0 * places.back()));
  }
  const std::vector<CurvePoint> found = curve_at(options, grid, estimator, places, true);
  const auto passes = [](const CurvePoint& point) { return point.values[1] != 0; };
  const auto first = std::ranges::find_if(found, passes);
  if (first == found.end()) return "nowhere";
  const auto end = std::find_if(found.rbegin(), found.rend(), passes).base();
  // Halves the gap between two samples down to neighbouring floats, of which the rounder is the bound.
  const auto bound = [&](std::ptrdiff_t inner, std::ptrdiff_t outer) {
    float inside = places[static_cast<std::size_t>(inner)];
    float outside = places[static_cast<std::size_t>(outer)];
    for (float middle = 0; middle = std::midpoint(inside, outside), middle != inside && middle != outside;)
      (passes(curve_at(options, grid, estimator, {&middle, 1}, true)[0]) ? inside : outside) = middle;
    const bool is_closed = fmt::format("{}", inside).size() <= fmt::format("{}", outside).size();
    return Bound{is_closed ? inside : outside, is_closed};
  };
  const Gate gate{
      first == found.begin() ? Bound{-INFINITY, false}
                             : bound(first - found.begin(), first - found.begin() - 1),
      end == found.end() ? Bound{INFINITY, false} : bound(end - found.begin() - 1, end - found.begin())};
  const bool is_whole = std::all_of(first, end, passes);
  const bool is_broken = std::ranges::any_of(
      std::span(found).subspan(kDoublings, found.size() - 2 * kDoublings),
      [](const CurvePoint& point) { return !std::isfinite(point.values[1] + point.values[2]); });
  const std::string where = first == found.begin() && end == found.end()
                                ? (is_whole ? "everywhere" : "in places")
                                : (is_whole ? "on " : "on parts of ") + gate_text(gate, options.step());
  return where + (is_broken ? ", and in places is not finite" : "");
}

std::string passage(const CurveRequest& options, const Grid& grid, const Estimator& estimator) {
  if (!estimator.kernel || grid.kind() != GridKind::integer) return sampled_passage(options, grid, estimator);
  const Gate gate = estimator.kernel->gate(options.settings.codes());
  if (gate.high.at < FLT_MAX) return "on " + gate_text(gate, options.step());
  return estimator.kernel->shaping == math::Shaping::none ? "everywhere" : "until it fades";
}

}  // namespace

void CurveRequest::check() const {
  settings.check();
  require_finite("the upstream gradient", upstream);
}

Interval default_curve_range(const CurveRequest& options) {
  const Grid grid = options.settings.grid();
  const double reach = std::max(double{grid.gap_at(grid.lowest())} - grid.lowest(),
                                double{grid.highest()} + grid.gap_at(grid.highest()));
  const double needed = reach * static_cast<double>(options.step());
  const double power = std::pow(10, std::floor(std::log10(needed)));
  double half = 10 * power;
  for (const double factor : {5.0, 3.0, 2.0, 1.5, 1.0}) {
    if (factor * power >= needed * (1 - 1e-6)) half = factor * power;
  }
  half = std::min<double>(half, FLT_MAX);
  return {-half, half};
}

std::vector<double> even_points(Interval range, Count points) {
  require_finite("the start of the range", range.low);
  require_finite("the end of the range", range.high);
  if (!(range.low < range.high))
    throw Error(fmt::format("the range from {} to {} is empty", range.low, range.high));
  require_within("points", static_cast<std::int64_t>(points), 2, kMostCurvePoints);
  std::vector<double> xs(points);
  const auto gaps = static_cast<double>(points - 1);
  for (Count i = 0; i < points; ++i) {
    const auto done = static_cast<double>(i);
    xs[i] = (range.low * (gaps - done) + range.high * done) / gaps;
  }
  return xs;
}

Table curve_table(const CurveRequest& options, const std::vector<double>& points) {
  options.check();
  for (const double x : points) require_finite("x", x);
  struct Row {
    std::size_t estimator;
    float x;
    CurvePoint found;
  };
  const Grid grid = options.settings.grid();
  const std::vector<float> xs(points.begin(), points.end());
  std::vector<Row> rows;
  for (std::size_t estimator = 0; estimator < options.estimators.size(); ++estimator) {
    const std::vector<CurvePoint> found = curve_at(options, grid, options.estimators[estimator], xs, false);
    for (std::size_t i = 0; i < xs.size(); ++i) rows.push_back({estimator, xs[i], found[i]});
  }
  const auto value = [&](std::size_t which) {
    return [which, all = options.estimators](const Row& row) {
      const float found = row.found.values[which];
      // The kernels of the built-in estimators saturate, and the user's own formula may be infinite.
      return std::isnan(found) ? Cell()
                               : float_cell(all[row.estimator].kernel ? math::saturate(found) : found);
    };
  };
  const double upstream = options.upstream;
  return make_table<Row>(
      std::move(rows),
      {{column("estimator"), [all = options.estimators](const Row& row) { return all[row.estimator].name; }},
       {column("x"), [](const Row& row) { return float_cell(row.x); }},
       {column("code"),
        [](const Row& row) {
          const float code = row.found.code;
          return code == std::round(code) && std::abs(code) < 1e9F ? Cell(static_cast<std::int64_t>(code))
                                                                   : float_cell(code);
        }},
       {column("forward"), value(0)},
       {column("grad_input"), value(1)},
       {column("grad_scale"), value(2)},
       {column("grad_numeric"),
        [upstream, jumps = jumps_of(grid), step = double{options.step()}](const Row& row) {
          return upstream * central_difference(jumps, row.x / step) + 0.0;
        }},
       {column("grad_smoothed"), [upstream, is_dense = grid.is_dense()](const Row& row) {
          return is_dense
                     ? Cell()
                     : float_cell(math::saturate(static_cast<float>(upstream) * row.found.smoothed) + 0.0F);
        }}});
}

std::string curve_finding(const CurveRequest& options) {
  const double step = options.step();
  const Grid grid = options.settings.grid();
  Words gates;
  for (const Estimator& estimator : options.estimators)
    gates.push_back(estimator.name + ' ' + passage(options, grid, estimator));
  return fmt::format("{} and a step of {:.4g}, the codes reach from {} to {}.", grid.opening(), step,
                     signed_text(grid.lowest() * step), signed_text(grid.highest() * step)) +
         (grid.kind() == GridKind::stochastic ? " Each x is rounded with one random draw." : "") +
         (gates.empty() ? "" : " The gradient for x passes: " + join(gates, "; ") + ".");
}

CurveTraces trace_curves(const CurveRequest& options, Interval range, Count points) {
  options.check();
  const Grid grid = options.settings.grid();
  const std::vector<double> positions = trace_positions(options, grid, range, points);
  CurveTraces traces{.numeric = trace_difference(options, grid, positions)};
  for (const Estimator& estimator : options.estimators)
    traces.estimators.push_back(trace_estimator(options, grid, estimator, positions));
  std::vector<float> places(positions.size());
  std::ranges::transform(positions, places.begin(), as_float);
  const std::vector<CurvePoint> found = curve_at(options, grid, estimator_registry().front(), places, true);
  for (std::size_t i = 0; !grid.is_dense() && i < found.size(); ++i)
    traces.smoothed.push_back({positions[i] * static_cast<double>(options.step()),
                               options.upstream * static_cast<double>(found[i].smoothed)});
  return traces;
}

}  // namespace quantscope
