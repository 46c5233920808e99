#include "engine/results/svg.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "engine/results/jump_layout.h"
#include "engine/results/shaded_text_svg.h"
#include "engine/results/svg_canvas.h"

namespace quantscope {
namespace {

using Anchor = SvgCanvas::Anchor;
constexpr double kRugHeight = 10;

void draw_rules(SvgCanvas& canvas, const Series& series, const XyPlot& plot) {
  const auto& [across, down] = canvas.area();
  const Rgb colour = SvgCanvas::colour_of(series);
  std::vector<Point> marks = canvas.to_pixels(series.points);
  std::erase_if(marks, [&, span = across](Point mark) { return !span.holds(mark.x); });
  if (marks.empty()) return;
  // Lines too close to tell apart would hide the data, so they shrink to a rug.
  const bool is_dense = marks.back().x - marks.front().x < 5 * static_cast<double>(marks.size() - 1);
  Span extent{is_dense ? down.high - 9 : down.low, down.high};
  if (series.rug_row) {
    const double top = down.low - kRugHeight * (*series.rug_row + 1.0);
    extent = {top + 1, top + kRugHeight - 2};
    const double x = canvas.to_pixel({plot.x.position_of(series.rug_mark), 0}).x;
    if (across.holds(x)) canvas.line({{x, top}, {x, down.high}}, colour, 1, true);
  }
  if (canvas.look_of(series) > 0)
    canvas.mark(canvas.look_of(series), {marks.front().x, std::midpoint(extent.low, extent.high)}, 3, colour);
  for (const Point& mark : marks)
    canvas.line({{mark.x, extent.low}, {mark.x, extent.high}}, colour, 0.8, false, series.rug_row ? 1 : 0.45);
}

void draw_jump_mark(SvgCanvas& canvas, const JumpLayout::Mark& mark) {
  constexpr std::size_t kSteps = 12;
  canvas.dot(mark.centre, mark.radius, SvgCanvas::kPaper);
  const double step = 2 * std::numbers::pi / static_cast<double>(kSteps * mark.sectors.size());
  for (std::size_t sector = 0; sector < mark.sectors.size(); ++sector) {
    std::vector<Point> arc;
    for (std::size_t i = 0; i <= kSteps; ++i) {
      const double angle = step * static_cast<double>(sector * kSteps + i);
      arc.push_back(
          {mark.centre.x - mark.radius * std::sin(angle), mark.centre.y - mark.radius * std::cos(angle)});
    }
    const Rgb colour = SvgCanvas::colour_of(*mark.sectors[sector].series);
    canvas.line(arc, colour, 1.5);
    arc.push_back(mark.centre);
    if (mark.sectors[sector].is_filled) canvas.polygon(arc, colour, 1);
  }
}

void draw_jumps(SvgCanvas& canvas, const std::vector<const Series*>& lines) {
  if (lines.empty()) return;
  const JumpLayout layout =
      lay_out_jumps(lines, canvas.area(), [&](Point position) { return canvas.to_pixel(position); });
  canvas.clipped([&] {
    for (const JumpLayout::Stroke& stroke : layout.strokes) {
      const auto draw_line = [&](const std::vector<Point>& points) {
        canvas.line(points, SvgCanvas::colour_of(*stroke.series), stroke.width, stroke.is_dotted,
                    stroke.opacity);
      };
      if (stroke.is_unbroken) {
        draw_line(stroke.polyline());
      } else {
        for (const auto& [from, to] : stroke.segments) draw_line({from, to});
      }
    }
    for (const Series* line : lines) canvas.mark_line(*line, canvas.to_pixels(line->points));
  });
  for (const JumpLayout::Mark& mark : layout.marks) draw_jump_mark(canvas, mark);
}

void draw_series(SvgCanvas& canvas, const Series& series, const PlotView& view, double floor) {
  using enum Series::Kind;
  const Rgb colour = SvgCanvas::colour_of(series);
  const auto& [across, down] = canvas.area();
  if (!series.band_low.empty()) {
    std::vector<Point> outline(series.band_low.rbegin(), series.band_low.rend());
    outline.insert(outline.end(), series.band_high.begin(), series.band_high.end());
    canvas.polygon(canvas.to_pixels(outline), colour, 0.2);
  }
  if (series.kind == bars || series.kind == backdrop)
    canvas.polygon(canvas.to_pixels(bar_outline(series.points, series.bar_width, floor)), colour,
                   series.kind == bars ? 0.85 : 0.12);
  if (series.kind == line || series.kind == dotted_line) {
    const std::vector<Point> pixels =
        canvas.to_pixels(reduce_to_width(visible_part(series.points, view.x), view.x, across.length()));
    canvas.line(pixels, colour, 1.7, series.dashed);
    if (series.kind == line) canvas.mark_line(series, pixels);
  }
  if (series.kind != dots && series.kind != dotted_line && (series.kind != line || series.points.size() > 1))
    return;
  for (const Point& point : thin_out(series.points, view, across.length(), down.length()))
    canvas.mark(canvas.look_of(series), canvas.to_pixel(point),
                (series.points.size() > 400 ? 1.6 : 3) * series.dot_size, colour);
}

// Moves a series from a vertical span of its own to that of the view.
void rescale(Series& series, Span own, Span view) {
  for (Point& point : series.points) point.y = view.low + (point.y - own.low) / own.length() * view.length();
}

void draw_ring(SvgCanvas& canvas, Point at, const std::string& text, double distance) {
  canvas.dot(at, 7, std::nullopt, SvgCanvas::kPaper);
  canvas.dot(at, 6, std::nullopt, SvgCanvas::kText);
  if (text.empty()) return;
  const auto& [across, down] = canvas.area();
  const double rise = at.y - down.low > distance + 16 ? -distance : distance;
  const double half = SvgCanvas::text_size().width(text) / 2 + 3;
  const Point label{std::max(std::min(at.x, across.high - half), across.low + half), at.y + rise};
  canvas.line({{at.x, at.y + std::copysign(6, rise)}, {at.x, label.y}}, SvgCanvas::kText, 1);
  canvas.box({label.x - half, label.y - 8}, {label.x + half, label.y + 8}, SvgCanvas::kPaper, 0.92);
  canvas.text(label, text, SvgCanvas::kText, Anchor::middle);
}

void draw_annotation(SvgCanvas& canvas, const Annotation& annotation, const XyPlot& plot,
                     const PlotView& view) {
  const Point position{plot.x.position_of(annotation.point.x),
                       std::min(std::max(plot.y.position_of(annotation.point.y), view.y.low), view.y.high)};
  if (view.x.holds(position.x) && !std::isnan(position.y))
    draw_ring(canvas, canvas.to_pixel(position), annotation.text, annotation.distance);
}

std::string draw(const Figure& figure, const FigureStyle& style, const XyPlot& plot) {
  std::vector<Series> placed = placed_series(plot);
  std::vector<const Series*> shown(placed.size());
  std::ranges::transform(placed, shown.begin(), [](const Series& series) { return &series; });
  const Span x = style.x.span(plot.x, x_span(plot, placed).value_or(Span()));
  const PlotView view{x, style.y.span(plot.y, y_span(plot, shown, x, false))};
  const Span second = y_span(plot, shown, x, true);
  const auto rugs =
      std::ranges::count_if(placed, [](const Series& series) { return series.rug_row.has_value(); });
  const bool has_second = !plot.second_y.title.empty();
  SvgCanvas canvas(
      figure, style, placed,
      {plot.x, plot.y, view, false, kRugHeight * static_cast<double>(rugs), has_second ? 50.0 : 0});

  std::vector<const Series*> jumping;
  for (Series& series : placed) {
    const bool is_backdrop = series.kind == Series::Kind::backdrop && !series.points.empty();
    if (is_backdrop) rescale(series, {0, 1.08 * std::ranges::max(series.points, {}, &Point::y).y}, view.y);
    if (series.on_second_axis) rescale(series, second, view.y);
    const double floor =
        plot.y.scale == PlotAxis::Scale::linear && !is_backdrop ? std::max(view.y.low, 0.0) : view.y.low;
    if (series.kind == Series::Kind::rules) draw_rules(canvas, series, plot);
    if (series.kind == Series::Kind::jumping_line) {
      jumping.push_back(&series);
    } else {
      canvas.clipped([&] { draw_series(canvas, series, view, floor); });
    }
  }
  draw_jumps(canvas, jumping);
  if (has_second) {
    const auto& [across, down] = canvas.area();
    for (const Tick& tick :
         plot.second_y.ticks(second, down.length(), PlotAxis::Direction::down, SvgCanvas::text_size()))
      canvas.text(
          {across.high + 6, down.high - (tick.position - second.low) / second.length() * down.length()},
          tick.label, SvgCanvas::kMuted);
    canvas.upright_text(across.high + 52, plot.second_y.title);
  }
  for (const Annotation& annotation : plot.annotations) {
    const double y = annotation.point.y;
    if (const bool is_cut_off = y < style.y.from.value_or(y) || y > style.y.to.value_or(y); !is_cut_off)
      draw_annotation(canvas, annotation, plot, view);
  }
  return canvas.finish();
}

void draw_colour_bar(SvgCanvas& canvas, const HeatScale& scale, const std::string& unit) {
  constexpr int kBands = 40;
  const auto& [across, down] = canvas.area();
  const auto y_at = [span = down](double height) { return span.high - height * span.length(); };
  for (double band = 0; band < kBands; ++band)
    canvas.box({across.high + 8, y_at(band / kBands)}, {across.high + 17, y_at((band + 1) / kBands)},
               heat_rgb(scale.heat_at((band + 0.5) / kBands, false), false));
  for (const Tick& tick :
       PlotAxis().ticks(scale.span(), down.length() / 1.5, PlotAxis::Direction::down, SvgCanvas::text_size()))
    canvas.text({across.high + 21, y_at(scale.height_of(tick.position))}, tick.label, SvgCanvas::kMuted);
  canvas.upright_text(across.high + 76, unit);
}

std::string draw(const Figure& figure, const FigureStyle& style, const HeatMap& map) {
  const HeatGrid& grid = map.overview;
  const bool is_named = map.scale == HeatMap::Scale::named;
  std::vector<Series> legend;
  for (std::size_t i = 0; is_named && i < map.names.size(); ++i)
    legend.push_back({map.names[i], Series::Kind::bars, map.name_colours[i]});
  const auto edge = [](Count index) { return static_cast<double>(index) - 0.5; };
  SvgCanvas canvas(
      figure, style, legend,
      {map.x,
       map.y,
       {style.x.span(map.x, {-0.5, edge(map.columns)}), style.y.span(map.y, {-0.5, edge(map.rows)})},
       true,
       0,
       is_named ? 0 : 72.0});
  const HeatScale scale(map.scale, grid.cells);
  const auto corner = [&](Count row, Count column) {
    return canvas.to_pixel(
        {edge(grid.first_column + column * grid.cell_width), edge(grid.first_row + row * grid.cell_height)});
  };
  // With few shades, neighbouring cells often share one, and are drawn as one box.
  const auto colour_at = [&](Count cell) {
    const float value = grid.cells[cell];
    if (std::isnan(value)) return SvgCanvas::kGrid;
    if (is_named) return series_rgb(map.name_colours[static_cast<std::size_t>(value)], false);
    return heat_rgb(std::round(scale.heat_of(value, false) * 32) / 32, false);
  };
  const Point size{corner(1, 1).x - corner(0, 0).x, corner(1, 1).y - corner(0, 0).y};
  const bool has_numbers = map.scale == HeatMap::Scale::low_is_hot && size.x > 28 && size.y > 14;
  canvas.clipped([&] {
    for (Count cell = 0, first = 0; cell < grid.cells.size(); ++cell) {
      const Count row = cell / grid.width;
      const Count column = cell % grid.width;
      if (!has_numbers && column + 1 < grid.width && colour_at(cell + 1) == colour_at(cell)) continue;
      const Point at = corner(row, std::exchange(first, (column + 1) % grid.width));
      const bool has_name = is_named && !std::isnan(grid.cells[cell]);
      canvas.hatched_box(has_name ? static_cast<std::size_t>(grid.cells[cell]) : 0, at,
                         corner(row + 1, column + 1), colour_at(cell));
      if (has_numbers && !std::isnan(grid.cells[cell]))
        canvas.text({at.x + size.x / 2, at.y + size.y / 2}, fmt::format("{:.1f}", grid.cells[cell]),
                    is_light(colour_at(cell)) ? 0 : SvgCanvas::kPaper, Anchor::middle);
    }
  });
  if (const std::optional<std::size_t> cell = scale.hottest()) {
    const Point at = corner(*cell / grid.width, *cell % grid.width);
    const Point middle{at.x + size.x / 2, at.y + size.y / 2};
    if (canvas.area().x.holds(middle.x) && canvas.area().y.holds(middle.y))
      draw_ring(canvas, middle, scale.hottest_label(grid), 22);
  }
  if (!is_named) draw_colour_bar(canvas, scale, map.unit);
  return canvas.finish();
}

std::string draw(const Figure& figure, const FigureStyle& style, const StackedBars& plot) {
  std::vector<double> lengths(plot.bars.size());
  for (const Series& part : plot.parts) {
    for (std::size_t bar = 0; bar < lengths.size(); ++bar) lengths[bar] += part.points[bar].y;
  }
  PlotView view = bars_view(plot, lengths.empty() ? 0 : std::ranges::max(lengths));
  view.x = style.x.span({}, view.x);
  SvgCanvas canvas(figure, style, plot.parts,
                   {{plot.title + ", " + plot.unit},
                    {.names = plot.bars},
                    view,
                    true,
                    (plot.limit ? 12.0 : 0) + (plot.landmarks ? 14 : 0)});
  const auto& [across, down] = canvas.area();
  for (const Annotation& mark : landmarks_in_sight(plot, view.x, across.length())) {
    const double x = canvas.to_pixel(mark.point).x;
    canvas.line({{x, down.low}, {x, down.high}}, SvgCanvas::kMuted, 0.6, true);
    canvas.text({x, down.low - 8}, mark.text, SvgCanvas::kMuted, Anchor::middle);
  }
  for (std::size_t bar = 0; bar < lengths.size(); ++bar) {
    const auto middle = static_cast<double>(bar);
    double from = 0;
    canvas.clipped([&] {
      for (const Series& part : plot.parts) {
        const Point corner = canvas.to_pixel({from, middle - 0.36});
        canvas.hatched_box(canvas.look_of(part), corner,
                           canvas.to_pixel({from += part.points[bar].y, middle + 0.36}),
                           SvgCanvas::colour_of(part), 0.85);
      }
      const Point end = canvas.to_pixel({from, middle});
      canvas.text({end.x + 4, end.y}, plot.length_text(from), SvgCanvas::kText);
    });
  }
  if (plot.limit) {
    const bool is_in_sight = view.x.holds(*plot.limit);
    const double x = is_in_sight ? canvas.to_pixel({*plot.limit, 0}).x : across.high;
    if (is_in_sight) canvas.line({{x, down.low}, {x, down.high}}, SvgCanvas::kText, 1, true);
    canvas.text({x, down.low - (plot.landmarks ? 22 : 8)},
                plot.limit_name + " = " + plot.length_text(*plot.limit) + (is_in_sight ? "" : " →"),
                SvgCanvas::kText, is_in_sight ? Anchor::middle : Anchor::end);
  }
  return canvas.finish();
}

void draw_trade_off(SvgCanvas& canvas, const TradeOff& point, const Series& group,
                    const TradeOffLayout& layout) {
  const Rgb colour = SvgCanvas::colour_of(group);
  const Point at = canvas.to_pixel(layout.position_of(point));
  if (point.y_error) {
    const double low = canvas.to_pixel({0, layout.error_bar(point).low}).y;
    const double high = canvas.to_pixel({0, layout.error_bar(point).high}).y;
    canvas.line({{at.x, low}, {at.x, high}}, colour, 1.2);
    for (const double y : {low, high}) canvas.line({{at.x - 6, y}, {at.x + 6, y}}, colour, 1.2);
  }
  canvas.mark(canvas.look_of(group), at, TradeOffLayout::kDotRadius + (point.is_featured ? 2.5 : 0),
              point.is_hollow ? SvgCanvas::kPaper : colour, point.is_hollow ? colour : SvgCanvas::kPaper,
              point.is_faint ? 0.5 : 1);
  if (point.is_ringed) canvas.dot(at, TradeOffLayout::kDotRadius + 2.5, std::nullopt, SvgCanvas::kText);
}

std::string draw(const Figure& figure, const FigureStyle& style, const TradeOffPlot& plot) {
  const TradeOffLayout layout(plot);
  std::vector<Series> legend = layout.legend();
  std::erase_if(legend, [&](const Series& series) { return style.hidden.contains(series.name); });
  // The marks belong to the groups of dots, so the lines have none in the legend.
  for (Series& series : legend) {
    if (series.kind == Series::Kind::line) series.is_reference = true;
  }
  const PlotView view{style.x.span(plot.x, layout.view().x), style.y.span(plot.y, layout.view().y)};
  SvgCanvas canvas(figure, style, legend, {plot.x, plot.y, view});
  const auto pixel_of = [&](const TradeOff& point) { return canvas.to_pixel(layout.position_of(point)); };
  std::vector<const TradeOff*> points;
  std::vector<Point> joined;
  for (const TradeOff& point : plot.points) {
    const Point position = layout.position_of(point);
    if (view.x.holds(position.x) && view.y.holds(position.y)) points.push_back(&point);
    if (point.is_joined) joined.push_back(pixel_of(point));
  }
  canvas.clipped([&] {
    for (const Series& line : plot.lines) {
      std::vector<Point> pixels(line.points.size());
      std::ranges::transform(line.points, pixels.begin(), [&](Point point) { return pixel_of({point}); });
      canvas.line(pixels, line.colour ? SvgCanvas::colour_of(line) : SvgCanvas::kMuted, line.dashed ? 1 : 1.8,
                  line.dashed);
    }
    if (!style.hidden.contains(plot.joined_name)) canvas.line(joined, SvgCanvas::kText, 1.4, false, 0.45);
    for (const TradeOff* point : points) draw_trade_off(canvas, *point, plot.groups[point->group], layout);
  });
  const auto to_pixel = [&](Point position) { return canvas.to_pixel(position); };
  for (const auto& [point, text, box, needs_line] :
       layout.labels(points, canvas.area(), to_pixel, SvgCanvas::text_size())) {
    const bool is_right = box.x.low > pixel_of(*point).x;
    const Point at{is_right ? box.x.low : box.x.high, std::midpoint(box.y.low, box.y.high)};
    if (needs_line) canvas.line({pixel_of(*point), at}, SvgCanvas::kMuted, 0.8, false, 0.6);
    canvas.text(at, text, point->is_joined ? SvgCanvas::kText : SvgCanvas::kMuted,
                is_right ? Anchor::start : Anchor::end);
  }
  return canvas.finish();
}

std::string draw(const Figure& figure, const FigureStyle& style, const ShadedText& text) {
  return shaded_text_svg(figure, style, text);
}

}  // namespace

std::string svg_of(const Figure& figure, const FigureStyle& style) {
  const Figure shown = restyled(figure, style);
  return std::visit([&](const auto& plot) { return draw(shown, style, plot); }, shown.plot);
}

std::string escaped_markup(std::string_view text) {
  // fmt's debug form escapes what cannot be shown. Its quotes, and its escapes of quotes and backslashes, go
  // again.
  const std::string quoted = fmt::format("{:?}", text);
  std::string markup;
  for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
    if (quoted[i] == '\\' && (quoted[i + 1] == '\\' || quoted[i + 1] == '"')) ++i;
    constexpr std::array kEntities = {"&amp;", "&lt;", "&gt;", "&quot;"};
    const std::size_t special = std::string_view("&<>\"").find(quoted[i]);
    special < kEntities.size() ? markup += kEntities[special] : markup += quoted[i];
  }
  return markup;
}

}  // namespace quantscope
