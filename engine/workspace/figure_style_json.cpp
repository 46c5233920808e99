#include "engine/workspace/figure_style_json.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace quantscope {
namespace {

Json axis_style_json(const AxisStyle& axis) {
  return {{"label", axis.label ? json_bytes(*axis.label) : Json()},
          {"from", json_number(axis.from)},
          {"to", json_number(axis.to)},
          {"log", axis.is_logarithmic ? Json(*axis.is_logarithmic) : Json()}};
}

AxisStyle read_axis_style(const JsonFields& fields) {
  return {fields.optional<std::string>("label"), fields.optional<double>("from"),
          fields.optional<double>("to"), fields.optional<bool>("log")};
}

FigureStyle read_figure_style(const JsonFields& fields) {
  const auto name = fields.get<std::string>("size");
  const auto* size = std::ranges::find(kFigureSizes, name, &FigureSize::name);
  if (size == kFigureSizes.end()) fields.reject(fmt::format("there is no figure size '{}'", name));
  const auto hidden = fields.get<std::vector<std::string>>("hidden");
  FigureStyle style{.size = static_cast<std::size_t>(size - kFigureSizes.begin()),
                    .font = fields.optional<double>("font"),
                    .title = fields.optional<std::string>("title"),
                    .has_caption = fields.get<bool>("shows_caption"),
                    .x = read_axis_style(fields.object("x")),
                    .y = read_axis_style(fields.object("y")),
                    .hidden = {hidden.begin(), hidden.end()}};
  if (!FigureStyle::kFontRange.holds(style.font_points()))
    fields.reject(fmt::format("a figure's font must have {} to {} points", FigureStyle::kFontRange.low,
                              FigureStyle::kFontRange.high));
  return style;
}

}  // namespace

Json figure_styles_json(const FigureStyles& styles) {
  Json entries = Json::array();
  for (const auto& [key, style] : styles) {
    entries.push_back({{"figure", json_bytes(key[0])},
                       {"group", json_bytes(key[1])},
                       {"caption", json_bytes(key[2])},
                       {"size", kFigureSizes[style.size].name},
                       {"font", json_number(style.font)},
                       {"title", style.title ? json_bytes(*style.title) : Json()},
                       {"shows_caption", style.has_caption},
                       {"x", axis_style_json(style.x)},
                       {"y", axis_style_json(style.y)},
                       {"hidden", json_each(style.hidden, json_bytes)}});
  }
  return entries;
}

FigureStyles read_figure_styles(const std::vector<JsonFields>& entries) {
  FigureStyles styles;
  for (const JsonFields& entry : entries) {
    styles[{entry.get<std::string>("figure"), entry.get<std::string>("group"),
            entry.get<std::string>("caption")}] = read_figure_style(entry);
  }
  return styles;
}

}  // namespace quantscope
