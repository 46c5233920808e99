#include "engine/analyses/gradients/ste_curves.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "engine/analyses/columns.h"
#include "engine/core/checks.h"
#include "engine/core/error.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

constexpr double kDifferenceSteps = 1e-4;
constexpr std::int64_t kMostCurvePoints = 1'000'000;

// Returns the forward value and the gradients for x and for the step. Adding 0 turns -0 into 0.
std::array<float, 3> curve_values(const math::Ste& ste, const math::Rounded& value, float upstream) {
  return {value.forward, math::input_gradient(ste, value, upstream) + 0.0F,
          math::saturate(upstream * math::step_slope(ste, value)) + 0.0F};
}

double central_difference(math::Ste ste, float x) {
  const double u = static_cast<double>(x) / static_cast<double>(ste.step);
  const auto code_at = [&](double shifted) {
    return std::clamp<double>(std::round(shifted), ste.lowest_code, ste.highest_code);
  };
  return (code_at(u + kDifferenceSteps) - code_at(u - kDifferenceSteps)) / (2 * kDifferenceSteps);
}

bool is_half_step(double u) {
  return 2 * u == std::round(2 * u);
}

// Returns the positions at which to evaluate the curves, in units of the step. Every jump and bound lies on a
// multiple of one half, so all such multiples in the range and near the codes are included.
std::vector<double> trace_positions(const CurveRequest& options, Interval range, Count points) {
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
  const int reach = 2 * static_cast<int>(options.settings.codes().negative) + 1;
  for (int halves = -reach; halves <= reach; ++halves) {
    add(halves / 2.0);
    // Add points around a peak of the smoothed derivative if the even points would miss it but it is visible.
    if (halves % 2 == 0 || sigma > 2 * spacing || spacing > 0.1) continue;
    for (const double deviations : {-4.0, -2.0, -1.0, -0.5, 0.5, 1.0, 2.0, 4.0})
      add(halves / 2.0 + deviations * sigma);
  }
  std::ranges::sort(positions);
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  return positions;
}

CurveTraces::OfEstimator trace_estimator(const math::Ste& ste, float upstream,
                                         const std::vector<double>& positions) {
  const double step = ste.step;
  const auto values_at = [&](float u) {
    return curve_values(ste, math::round_to_code(ste, math::saturate(u * ste.step), u), upstream);
  };
  const std::array<double, 3> least_jumps = {0, 1e-4 * std::abs(upstream), 1e-4 * std::abs(upstream)};
  std::array<Trace, 3> traces;
  for (const double position : positions) {
    auto u = static_cast<float>(std::clamp<double>(position, -FLT_MAX, FLT_MAX));
    // Rounding to float32 must not move a point that lies beside a jump onto the jump.
    if (is_half_step(u) && u != position) u = std::nextafter(u, position > u ? FLT_MAX : -FLT_MAX);
    const auto at = values_at(u);
    const auto before = is_half_step(position) ? values_at(std::nextafter(u, -FLT_MAX)) : at;
    const auto after = is_half_step(position) ? values_at(std::nextafter(u, FLT_MAX)) : at;
    for (std::size_t i = 0; i < traces.size(); ++i) {
      const auto limit = [&](float beside) {
        return std::abs(beside - at[i]) > least_jumps[i] ? beside : at[i];
      };
      const bool jumps = std::abs(position) <= 1 - ste.lowest_code &&
                         (limit(before[i]) != at[i] || limit(after[i]) != at[i]);
      if (jumps) traces[i].push_back({position * step, limit(before[i])});
      traces[i].push_back({position * step, at[i]});
      if (jumps) traces[i].push_back({position * step, limit(after[i])});
    }
  }
  return {std::move(traces[0]), std::move(traces[1]), std::move(traces[2])};
}

// Traces the central difference, which is a narrow box at each jump of the staircase.
Trace trace_difference(const CurveRequest& options, const std::vector<double>& positions) {
  const CodeRange codes = options.settings.codes();
  const double step = options.step();
  const double height = options.upstream / (2 * kDifferenceSteps);
  Trace trace;
  for (const double u : positions) {
    const bool is_within =
        std::abs(u - std::floor(u) - 0.5) < kDifferenceSteps && u > -codes.negative && u < codes.positive;
    trace.push_back({u * step, is_within ? height : 0});
  }
  for (auto code = static_cast<int>(-codes.negative); code < static_cast<int>(codes.positive); ++code) {
    for (const double side : {-1, 1}) {
      const double edge = code + 0.5 + side * kDifferenceSteps;
      if (edge <= positions.front() || edge >= positions.back()) continue;
      for (const double y : {side < 0 ? 0 : height, height, side < 0 ? height : 0})
        trace.push_back({edge * step, y});
    }
  }
  std::ranges::stable_sort(trace, {}, &Point::x);
  return trace;
}

std::string signed_text(double value) {
  return (value < 0 ? "−" : "") + fmt::format("{:.4g}", std::abs(value));
}

}  // namespace

void CurveRequest::check() const {
  settings.check();
  require_finite("the upstream gradient", upstream);
}

Interval default_curve_range(const CurveRequest& options) {
  const double needed =
      static_cast<double>(options.settings.codes().negative + 1) * static_cast<double>(options.step());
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
    const Estimator* estimator;
    float x;
  };
  std::vector<Row> rows;
  for (const Estimator* estimator : options.estimators) {
    for (const double x : points) rows.push_back({estimator, static_cast<float>(x)});
  }
  const auto ste_of = [options](const Row& row) {
    return options.settings.ste(*row.estimator, options.step());
  };
  const auto upstream = static_cast<float>(options.upstream);
  const auto value = [=](std::size_t which) {
    return [=](const Row& row) {
      return float_cell(curve_values(ste_of(row), math::round_to_code(ste_of(row), row.x), upstream)[which]);
    };
  };
  const math::Smoothing smoothing = options.settings.smoothing(options.step());
  return make_table<Row>(
      std::move(rows),
      {{column("estimator"), [](const Row& row) { return row.estimator->name; }},
       {column("x"), [](const Row& row) { return float_cell(row.x); }},
       {column("code"),
        [=](const Row& row) { return static_cast<std::int64_t>(math::round_to_code(ste_of(row), row.x).q); }},
       {column("forward"), value(0)},
       {column("grad_input"), value(1)},
       {column("grad_scale"), value(2)},
       {column("grad_numeric"),
        [=](const Row& row) { return options.upstream * central_difference(ste_of(row), row.x) + 0.0; }},
       {column("grad_smoothed"), [=](const Row& row) {
          return float_cell(math::saturate(upstream * math::smoothed_slope(smoothing, row.x)) + 0.0F);
        }}});
}

std::string curve_finding(const CurveRequest& options) {
  const double step = options.step();
  const CodeRange codes = options.settings.codes();
  std::vector<std::string> gates;
  for (const Estimator* estimator : options.estimators) {
    const auto [low, high] = estimator->gate(codes);
    if (high.at < FLT_MAX) {
      gates.push_back(fmt::format("{} on {}{}, {}{}", estimator->name, low.passes ? '[' : '(',
                                  signed_text(low.at * step), signed_text(high.at * step),
                                  high.passes ? ']' : ')'));
    } else {
      gates.push_back(estimator->name +
                      (estimator->shaping == math::Shaping::none ? " everywhere" : " until it fades"));
    }
  }
  return fmt::format("At {} bits and a step of {:.4g}, the codes reach from {} to {}.", options.settings.bits,
                     step, signed_text(-codes.negative * step), signed_text(codes.positive * step)) +
         (gates.empty() ? "" : " The gradient for x passes: " + join(gates, "; ") + ".");
}

CurveTraces trace_curves(const CurveRequest& options, Interval range, Count points) {
  options.check();
  const std::vector<double> positions = trace_positions(options, range, points);
  CurveTraces traces{.numeric = trace_difference(options, positions)};
  for (const Estimator* estimator : options.estimators) {
    traces.estimators.push_back(trace_estimator(options.settings.ste(*estimator, options.step()),
                                                static_cast<float>(options.upstream), positions));
  }
  math::Smoothing in_steps = options.settings.smoothing(options.step());
  in_steps.step = 1;
  for (const double u : positions) {
    const float slope =
        math::smoothed_slope(in_steps, static_cast<float>(std::clamp<double>(u, -FLT_MAX, FLT_MAX)));
    traces.smoothed.push_back(
        {u * static_cast<double>(options.step()), options.upstream * static_cast<double>(slope)});
  }
  return traces;
}

}  // namespace quantscope
