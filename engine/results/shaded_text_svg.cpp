#include "engine/results/shaded_text_svg.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/core/text.h"
#include "engine/results/svg.h"
#include "engine/results/svg_canvas.h"

namespace quantscope {

std::string shaded_text_svg(const Figure& figure, const ShadedText& text) {
  constexpr double kLeft = 14;
  constexpr double kRight = 706;
  constexpr double kCell = 6.9;
  constexpr double kPitch = 16;
  constexpr double kBottom = 700;
  std::string body;
  Point at{kLeft, 68};
  std::size_t piece = 0;
  for (; piece < text.pieces.size() && at.y < kBottom; ++piece) {
    const std::vector<std::string> lines = split(text.pieces[piece], '\n');
    for (std::size_t i = 0; i < lines.size(); ++i) {
      std::string line = lines[i];
      std::ranges::replace(line, '\t', ' ');
      std::erase(line, '\r');
      if (i + 1 < lines.size() && text.opacity(piece) > 0) line += "¶";
      const double width = kCell * static_cast<double>(display_width(printable(line)));
      if (i > 0 || at.x + width > kRight) at = {kLeft, at.y + kPitch};
      if (line.empty()) continue;
      body += fmt::format(
          R"(<rect x="{0:.1f}" y="{1}" width="{2:.1f}" height="15" fill="#{3:06x}" fill-opacity="{4:.2f}"/>)"
          R"(<text x="{0:.1f}" y="{5}">{6}</text>)",
          at.x, at.y, width, kShadeRgb, text.opacity(piece), at.y + 11.5, escaped_markup(printable(line)));
      at.x += width;
    }
  }
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{0}" viewBox="0 0 720 {0}" fill="#{1:06x}" )"
      R"(font-family="Inter, Helvetica, Arial, sans-serif" font-size="11.5"><title>{2}</title>)"
      R"(<rect width="100%" height="100%" fill="#ffffff"/><text x="14" y="24" font-size="14" font-weight="600">{2}</text>)"
      R"(<text x="14" y="40" fill="#{3:06x}">{4}</text><text x="14" y="56" fill="#{3:06x}">{5}</text>)"
      R"(<g font-family="monospace" xml:space="preserve">{6}</g></svg>)"
      "\n",
      at.y + 2 * kPitch, SvgCanvas::kText, escaped_markup(figure.title), SvgCanvas::kMuted,
      escaped_markup(elided(figure.caption, kRight - kLeft, SvgCanvas::text_size())),
      escaped_markup(text.key() + (piece < text.pieces.size() ? " This is only the start of the text." : "")),
      body);
}

}  // namespace quantscope
