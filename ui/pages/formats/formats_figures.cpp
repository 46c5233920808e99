#include "ui/pages/formats/formats_figures.h"

#include <algorithm>

#include "engine/formats/registry.h"
#include "ui/models/qt_text.h"

namespace quantscope::ui {
namespace {

const std::vector<std::string>& family_names() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> found;
    for (const FormatEntry& entry : format_registry()) {
      if (std::ranges::count(found, entry.family) == 0) found.push_back(entry.family);
    }
    return found;
  }();
  return names;
}

bool is_chosen(const Format& format, const Workspace& workspace) {
  return std::ranges::count(workspace.own_formats(), format.canonical, &Format::canonical) > 0;
}

std::vector<ReadOut::Line> details_of(const SurveyPoint& point) {
  std::vector<ReadOut::Line> lines = {
      {"Spec", qt_text(point.format.spec)},
      {point.is_preview ? "SQNR of a sample" : "SQNR", number_text(point.sqnr_db.value_or(NAN)) + " dB"},
      {"Bits per weight", number_text(point.bits())},
      {"Size", qt_text(short_bytes(point.bytes()))}};
  if (point.weighted)
    lines.insert(lines.begin() + 2, {"Weighted", number_text(point.weighted->sqnr_db()) + " dB"});
  if (!point.holds_all) lines.push_back({"Covered", qt_text(percent(point.covered_share))});
  if (point.format.has_fitted_levels()) lines.push_back({"Ours", "no runtime loads it"});
  return lines;
}

}  // namespace

std::size_t family_colour(const std::string& family) {
  return static_cast<std::size_t>(std::ranges::find(family_names(), family) - family_names().begin());
}

QString short_label(const Format& format) {
  QStringList words = qt_text(format.canonical).split(':');
  for (QString& word : words) {
    const QString key = word.section('=', 0, 0);
    const QString value = word.section('=', 1);
    if (value.isEmpty()) continue;
    word = key == kLevelsOption ? QString("of %1").arg(format.coding.codebook.size)
           : value == "on"      ? key
           : value[0].isDigit() ? key[0] + value
                                : value;
  }
  return words.join(' ');
}

TradeOffData survey_chart(const Survey& survey, Range code_bits, bool weighted, const Workspace& workspace) {
  TradeOffData chart{.x = {"Bits per weight, all counted"},
                     .y = {QString(weighted ? "Weighted SQNR (dB)" : "SQNR (dB)") +
                           (survey.is_final() ? "" : "; faint dots are a preview")},
                     .lines = {{.name = "Gaussian bound, 6.02 dB per bit",
                                .points = {{0, 0}, {64, 64 * kGaussianDbPerBit}},
                                .dashed = true}},
                     .joined_name = "Best trade-offs",
                     .placeholder = "No format of this width has a figure here."};
  for (const std::string& family : family_names())
    chart.groups.push_back({.name = qt_text(family) + (family == "fitted" ? " (ours)" : ""),
                            .kind = Series::Kind::dots,
                            .colour = family_colour(family)});
  for (std::size_t i = 0; i < survey.points.size(); ++i) {
    const SurveyPoint& point = survey.points[i];
    const std::optional<double> decibels = !weighted        ? point.sqnr_db
                                           : point.weighted ? std::optional(point.weighted->sqnr_db())
                                                            : std::nullopt;
    if (!decibels || point.format.coding.bits < code_bits.begin || point.format.coding.bits >= code_bits.end)
      continue;
    chart.points.push_back({.at = {point.bits(), *decibels},
                            .label = short_label(point.format) + (std::isinf(*decibels) ? ", exact" : "") +
                                     (point.holds_all ? "" : " · " + qt_text(percent(point.covered_share))),
                            .group = family_colour(point.format.family),
                            .is_joined = weighted ? point.is_best_weighted : point.is_best,
                            .is_hollow = !point.holds_all,
                            .is_faint = point.is_preview,
                            .is_ringed = is_chosen(point.format, workspace),
                            .details = details_of(point),
                            .key = i});
  }
  return chart;
}

StackedBarData size_bars(const Survey& survey, const Workspace& workspace) {
  StackedBarData data{
      .unit = "bits per weight", .describe = [](double bits) { return number_text(bits); }, .title = "Size"};
  for (const auto& [name, colour] : {std::pair("Codes", 5U),
                                     {"Scales", 4U},
                                     {"Tables", 2U},
                                     {"Padding", 6U},
                                     {"Kept", 7U},
                                     {"Not held", 3U}})
    data.parts.push_back({.name = name, .kind = Series::Kind::bars, .colour = colour});
  for (const SurveyPoint& point : survey.points) {
    if (!is_chosen(point.format, workspace)) continue;
    data.bars.append(short_label(point.format));
    const std::array bytes = {point.size.codes,   point.size.scales, point.size.tables,
                              point.size.padding, point.kept_bytes,  point.unheld_bytes};
    for (std::size_t i = 0; i < bytes.size(); ++i)
      data.parts[i].points.emplace_back(0, bits_per_weight(bytes[i], point.elements).value_or(0));
  }
  std::erase_if(data.parts, [](const Series& part) {
    return std::ranges::all_of(part.points, [](QPointF length) { return length.y() == 0; });
  });
  return data;
}

}  // namespace quantscope::ui
