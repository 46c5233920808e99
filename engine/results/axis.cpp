#include "engine/results/axis.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace quantscope {
namespace {

// 1, 2 or 5 times a power of ten.
double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

std::string short_text(double value, int digits, double thousands_from = 1e4) {
  const double magnitude = std::abs(value);
  const std::size_t power = magnitude >= thousands_from && magnitude < 1e12 ? (magnitude >= 1e9   ? 3
                                                                               : magnitude >= 1e6 ? 2
                                                                                                  : 1)
                                                                            : 0;
  constexpr std::array kPrefixes = {"", " k", " M", " G"};
  std::string text = fmt::format("{:.{}g}{}", value / std::pow(1000, power), digits, kPrefixes[power]);
  for (const auto& [from, to] :
       {std::pair<std::string_view, const char*>("e-0", "e-"), {"e+", "e"}, {"-", "−"}, {"-", "−"}}) {
    if (const std::size_t at = text.find(from); at != std::string::npos) text.replace(at, from.size(), to);
  }
  return text;
}

std::string tick_text(double value) {
  return short_text(value, 10);
}

std::string power_of_two_text(double exponent) {
  if (exponent >= 30) return tick_text(std::exp2(exponent - 30)) + " Gi";
  if (exponent >= 20) return tick_text(std::exp2(exponent - 20)) + " Mi";
  return exponent > 13 ? tick_text(std::exp2(exponent - 10)) + " Ki" : tick_text(std::exp2(exponent));
}

template <class Label>
std::vector<Tick> multiples(Span span, double step, const Label& label) {
  constexpr int kMostTicks = 200;
  std::vector<Tick> ticks;
  const double first = std::ceil(span.low / step);
  for (int i = 0; i < kMostTicks && (first + i) * step <= span.high; ++i) {
    const double position = (first + i) * step + 0.0;  // the sum turns -0 into 0
    ticks.push_back({position, label(position)});
  }
  return ticks;
}

std::vector<Tick> decade_ticks(Span span, double gap) {
  if (span.length() < 0.7) {
    const Span values{std::pow(10, span.low), std::pow(10, span.high)};
    std::vector<Tick> ticks = multiples(values, round_step(values.length() * gap / span.length()), tick_text);
    for (Tick& tick : ticks) tick.position = std::log10(tick.position);
    return ticks;
  }
  if (gap > 0.3) {
    return multiples(span, std::ceil(gap), [](double exponent) { return tick_text(std::pow(10, exponent)); });
  }
  std::vector<Tick> ticks;
  for (auto decade = static_cast<int>(std::floor(span.low)); decade <= span.high; ++decade) {
    for (const double factor : {1, 2, 5}) {
      const double value = factor * std::pow(10, decade);
      if (span.holds(std::log10(value))) ticks.push_back({std::log10(value), tick_text(value)});
    }
  }
  return ticks;
}

// Every name, or every second, fifth, tenth... of them.
template <class Room>
std::vector<Tick> named_ticks(const std::vector<std::string>& names, Span span, const Room& room_for) {
  for (std::size_t step = 1;; step = static_cast<std::size_t>(round_step(static_cast<double>(step + 1)))) {
    std::vector<Tick> ticks;
    bool overlaps = false;
    for (std::size_t i = 0, named = 0; i < names.size() && !overlaps; ++i) {
      if (names[i].empty()) continue;
      const auto position = static_cast<double>(i);
      if (named++ % step != 0 || !span.holds(position)) continue;
      overlaps = !ticks.empty() &&
                 position - ticks.back().position < (room_for(names[i]) + room_for(ticks.back().label)) / 2;
      ticks.push_back({position, names[i]});
    }
    if (!overlaps) return ticks;
  }
}

}  // namespace

double PlotAxis::value_at(double position) const {
  return is_logarithmic() ? std::pow(scale == Scale::log2 ? 2 : 10, position) : position;
}

double PlotAxis::position_of(double value) const {
  if (scale == Scale::log10) return std::log10(value);
  return scale == Scale::log2 ? std::log2(value) : value;
}

std::vector<Tick> PlotAxis::ticks(Span span, double pixels, Direction direction, const TextSize& text) const {
  const double per_pixel = span.length() / std::max(pixels, 1.0);
  if (!std::isfinite(per_pixel) || per_pixel <= 0) return {};
  const bool across = direction == Direction::across;
  const auto room_for = [&](const std::string& label) {
    return (across ? text.width(label) + 7 : text.height - 2) * per_pixel;
  };
  if (!names.empty()) return named_ticks(names, span, room_for);
  const auto even_text = [&](double value) {
    return short_text(value, 10, std::max(span.high, -span.low) >= 1e4 ? 1e3 : 1e4);
  };
  const auto spaced = [&](double gap) {
    switch (scale) {
      case Scale::log10: return decade_ticks(span, gap);
      case Scale::log2: return multiples(span, std::ceil(gap), power_of_two_text);
      case Scale::whole: return multiples(span, round_step(std::max(gap, 1.0)), even_text);
      case Scale::linear: break;
    }
    return multiples(span, round_step(gap), even_text);
  };
  // The labels are known only once there are ticks.
  double gap = (across ? 52 : std::min(28.0, pixels / 4.5)) * per_pixel;
  for (const Tick& tick : spaced(gap)) gap = std::max(gap, room_for(tick.label) + 8 * per_pixel);
  return spaced(gap);
}

std::string number_text(double value) {
  return short_text(value, 4);
}

}  // namespace quantscope
