#include "engine/results/shaded_text_svg.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/core/text.h"
#include "engine/results/svg.h"
#include "engine/results/svg_canvas.h"

namespace quantscope {

std::string shaded_text_svg(const Figure& figure, const FigureStyle& style, const ShadedText& text) {
  constexpr double kLeft = 14;
  const double right = SvgCanvas::width_for(style) - kLeft;
  constexpr double kCell = 6.9;
  constexpr double kPitch = 16;
  const FigureSize& size = kFigureSizes[style.size];
  const double bottom =
      size.height > 0 ? size.height / size.width * SvgCanvas::width_for(style) - 2 * kPitch : 700;
  std::string body;
  Point at{kLeft, 68};
  std::size_t piece = 0;
  for (; piece < text.pieces.size() && at.y < bottom; ++piece) {
    const std::vector<std::string> lines = split(text.pieces[piece], '\n');
    for (std::size_t i = 0; i < lines.size(); ++i) {
      std::string line = lines[i];
      std::ranges::replace(line, '\t', ' ');
      std::erase(line, '\r');
      if (i + 1 < lines.size() && text.opacity(piece) > 0) line += "¶";
      const double width = kCell * static_cast<double>(display_width(printable(line)));
      if (i > 0 || at.x + width > right) at = {kLeft, at.y + kPitch};
      if (line.empty()) continue;
      body += fmt::format(
          R"(<rect x="{0:.1f}" y="{1}" width="{2:.1f}" height="15" fill="#{3:06x}" fill-opacity="{4:.2f}"/>)"
          R"(<text x="{0:.1f}" y="{5}">{6}</text>)",
          at.x, at.y, width, kShadeRgb, text.opacity(piece), at.y + 11.5, escaped_markup(printable(line)));
      at.x += width;
    }
  }
  const auto line_of = [&](const std::string& words) {
    return escaped_markup(elided(words, right - kLeft, SvgCanvas::text_size()));
  };
  return SvgCanvas::opening(style, at.y + 2 * kPitch) +
         fmt::format(
             R"(<title>{1}</title><g fill="#{0:06x}"><text x="14" y="24" font-size="13" font-weight="600">{1}</text>)"
             R"(<text x="14" y="40" fill="#{2:06x}">{3}</text><text x="14" y="56" fill="#{2:06x}">{4}</text>)"
             R"(<g font-family="monospace" xml:space="preserve">{5}</g></g></svg>)"
             "\n",
             SvgCanvas::kText, escaped_markup(figure.title), SvgCanvas::kMuted, line_of(figure.caption),
             line_of(text.key() + (piece < text.pieces.size() ? " This is only the start of the text." : "")),
             body);
}

}  // namespace quantscope
