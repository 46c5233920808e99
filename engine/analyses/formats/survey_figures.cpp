#include "engine/analyses/formats/survey_figures.h"

#include <algorithm>
#include <cmath>

#include "engine/core/text.h"

namespace quantscope {
namespace {

const Words& family_names() {
  static const Words names = [] {
    Words found;
    for (const FormatEntry& entry : format_registry()) {
      if (std::ranges::count(found, entry.family) == 0) found.push_back(entry.family);
    }
    return found;
  }();
  return names;
}

std::vector<Details::Line> details_of(const SurveyPoint& point) {
  std::vector<Details::Line> lines = {
      {"Spec", point.format.spec},
      {point.is_preview ? "SQNR of a sample" : "SQNR", number_text(point.sqnr_db.value_or(NAN)) + " dB"},
      {"Bits per weight", number_text(point.bits())},
      {"Size", short_bytes(point.bytes())}};
  if (point.weighted)
    lines.insert(lines.begin() + 2, {"Weighted", number_text(point.weighted->sqnr_db()) + " dB"});
  if (!point.holds_all) lines.push_back({"Covered", percent(point.coverage.share().value_or(0))});
  if (point.format.has_fitted_levels()) lines.push_back({"Ours", "no runtime loads it"});
  return lines;
}

std::size_t family_index(const std::string& family) {
  return static_cast<std::size_t>(std::ranges::find(family_names(), family) - family_names().begin());
}

}  // namespace

std::size_t family_colour(const std::string& family) {
  return kind_colour(family_index(family));
}

std::string short_label(const Format& format) {
  Words words = split(format.canonical, ':');
  for (std::string& word : words) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos) continue;
    const std::string key = word.substr(0, equals);
    const std::string value = word.substr(equals + 1);
    word = key == kLevelsOption                 ? "of " + std::to_string(format.codebook_levels())
           : value == "on"                      ? key
           : value[0] >= '0' && value[0] <= '9' ? key[0] + value
                                                : value;
  }
  return join(words, " ");
}

TradeOffPlot survey_plot(const Survey& survey, const SurveyView& view) {
  TradeOffPlot plot{.x = {"Bits per weight, all counted"},
                    .y = {std::string(view.is_weighted ? "Weighted SQNR (dB)" : "SQNR (dB)") +
                          (survey.is_final() ? "" : "; faint dots are a preview")},
                    .lines = {{.name = "Gaussian bound, 6.02 dB per bit",
                               .points = {{0, 0}, {64, 64 * kGaussianDbPerBit}},
                               .dashed = true}},
                    .joined_name = "Best trade-offs",
                    .placeholder = "No format of this width has a figure here."};
  for (const std::string& family : family_names())
    plot.groups.push_back(
        {family + (family == "fitted" ? " (ours)" : ""), Series::Kind::dots, family_colour(family)});
  for (std::size_t i = 0; i < survey.points.size(); ++i) {
    const SurveyPoint& point = survey.points[i];
    const std::optional<double> decibels = !view.is_weighted ? point.sqnr_db
                                           : point.weighted  ? std::optional(point.weighted->sqnr_db())
                                                             : std::nullopt;
    if (!decibels || !view.shows(point.format)) continue;
    plot.points.push_back(
        {.at = {point.bits(), *decibels},
         .label = short_label(point.format) + (std::isinf(*decibels) ? ", exact" : "") +
                  (point.holds_all ? "" : " · " + percent(point.coverage.share().value_or(0))),
         .group = family_index(point.format.family),
         .is_joined = view.is_weighted ? point.is_best_weighted : point.is_best,
         .is_hollow = !point.holds_all,
         .is_faint = point.is_preview,
         .is_ringed = view.chosen.contains(point.format.canonical),
         .details = details_of(point),
         .key = i});
  }
  return plot;
}

StackedBars size_bars(const Survey& survey, const FormatColours& chosen) {
  StackedBars bars{.title = "Size", .unit = "bits per weight"};
  for (const char* name : {"Codes", "Scales", "Tables", "Padding", "Kept", "Not held"})
    bars.parts.push_back({name, Series::Kind::bars, grey_colour(bars.parts.size())});
  for (const SurveyPoint& point : survey.points) {
    if (!chosen.contains(point.format.canonical)) continue;
    bars.bars.push_back(short_label(point.format));
    const std::array bytes = {point.size.codes,   point.size.scales, point.size.tables,
                              point.size.padding, point.kept_bytes,  point.unheld_bytes};
    for (std::size_t i = 0; i < bytes.size(); ++i)
      bars.parts[i].points.push_back({0, bits_per_weight(bytes[i], point.elements).value_or(0)});
  }
  std::erase_if(bars.parts, [](const Series& part) {
    return std::ranges::all_of(part.points, [](Point length) { return length.y == 0; });
  });
  return bars;
}

}  // namespace quantscope
