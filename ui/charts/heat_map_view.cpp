#include "ui/charts/heat_map_view.h"

#include <QPainter>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/math/portable.h"
#include "ui/widgets/theme.h"

namespace quantscope::ui {
namespace {

constexpr double kBarWidth = 9;
constexpr double kSmallestDrawnCell = 12;  // pixels; smaller cells go through an image
constexpr int kShades = 256;

double edge_before(Count index) {
  return static_cast<double>(index) - 0.5;
}

QColor ink_on(QRgb background) {
  return is_light(background) ? Qt::black : Qt::white;
}

QString cell_text(float value, HeatMap::Scale scale, int digits) {
  if (scale == HeatMap::Scale::low_is_hot) return QString::number(value, 'f', digits - 2);
  return QString::number(value, 'g', digits).replace("e-0", "e-");
}

}  // namespace

void HeatMapView::show_data(HeatMap data, bool keep_view) {
  data_ = std::move(data);
  detail_ = {};
  colours_ = {data_.scale, finest().cells};
  const PlotView home{{-0.5, edge_before(std::max<Count>(data_.columns, 1))},
                      {-0.5, edge_before(std::max<Count>(data_.rows, 1))}};
  set_frame({.x = data_.x,
             .y = data_.y,
             .y_downwards = true,
             .has_grid = false,
             .placeholder = data_.overview.cells.empty() ? data_.placeholder : ""},
            home, {3, 3}, keep_view);
}

void HeatMapView::show_detail(HeatGrid detail) {
  detail_ = std::move(detail);
  colours_ = {data_.scale, finest().cells};
  redraw();
}

void HeatMapView::mark(std::optional<Point> position) {
  marked_ = position;
  redraw();
}

double HeatMapView::heat_of(double value) const {
  return colours_.heat_of(value, theme().dark);
}

QColor HeatMapView::colour_of(float value) const {
  if (data_.scale != HeatMap::Scale::named) return theme().heat(heat_of(value));
  return theme().series_colour(data_.name_colours[static_cast<std::size_t>(value)]);
}

QRectF HeatMapView::cell_box(const HeatGrid& grid, std::size_t cell) const {
  const Count row = grid.first_row + cell / grid.width * grid.cell_height;
  const Count column = grid.first_column + cell % grid.width * grid.cell_width;
  return {to_pixel({edge_before(column), edge_before(row)}),
          to_pixel({edge_before(column + grid.cell_width), edge_before(row + grid.cell_height)})};
}

QMarginsF HeatMapView::extra_margins() const {
  const QFontMetricsF metrics(small_font());
  const bool by_magnitude = data_.scale == HeatMap::Scale::magnitude;
  double widest = 0;
  for (const std::string& name : data_.names)
    widest = std::max(widest, metrics.horizontalAdvance(qt_text(name)));
  if (widest > 0) return {0, 0, kBarWidth + widest + 6, 0};
  return {0, 0,
          kBarWidth + metrics.horizontalAdvance(by_magnitude ? "0.0000" : "00.0") + metrics.height() + 6, 0};
}

void HeatMapView::draw_content(QPainter& painter) {
  const HeatGrid& grid = finest();
  const QRectF first = cell_box(grid, 0);
  const bool has_large_cells = std::min(first.width(), first.height()) >= kSmallestDrawnCell;
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing, false);
  painter.setClipRect(area());
  // While the view moves, the overview fills what the detail does not cover.
  if (&grid != &data_.overview && !has_large_cells) draw_image(painter, data_.overview);
  if (has_large_cells) {
    draw_cells(painter, grid);
  } else {
    draw_image(painter, grid);
  }
  painter.restore();
  const QPointF centre =
      marked_ ? to_pixel(*marked_) : cell_box(grid, colours_.hottest().value_or(0)).center();
  if ((marked_ || (colours_.hottest() && !has_large_cells)) &&
      area().adjusted(-3, -3, 3, 3).contains(centre)) {
    QRectF ring(QPointF(), has_large_cells ? first.size() : QSizeF(16, 16));
    ring.moveCenter(centre);
    painter.setBrush(Qt::NoBrush);
    for (const QPen& pen : {QPen(theme().surface, 4), QPen(theme().accent, 2)}) {
      painter.setPen(pen);
      painter.drawRoundedRect(ring, 8, 8);
    }
    if (!marked_) draw_ring_label(painter, ring, qt_text(colours_.hottest_label(grid)));
  }
  if (data_.scale == HeatMap::Scale::magnitude && !colours_.hottest() &&
      grid.cell_width * grid.cell_height > 1) {
    painter.setPen(ink_on(theme().heat(heat_of(math::finite_or_zero(grid.cells[0])))));
    painter.drawText(area().adjusted(8, 0, -8, -8), Qt::AlignHCenter | Qt::AlignBottom | Qt::TextWordWrap,
                     "The largest is about the same in every cell. Zoom in for single numbers.");
  }
  if (data_.scale == HeatMap::Scale::named) return draw_names(painter);
  draw_colour_bar(painter);
}

void HeatMapView::draw_ring_label(QPainter& painter, const QRectF& ring, const QString& text) const {
  const QFontMetricsF metrics(small_font());
  QRectF label(0, 0, metrics.horizontalAdvance(text) + 10, metrics.height() + 2);
  label.moveCenter(ring.center());
  label.moveLeft(ring.right() + 4 + label.width() < area().right() ? ring.right() + 4
                                                                   : ring.left() - 4 - label.width());
  label.moveTop(std::max(std::min(label.top(), area().bottom() - label.height()), area().top()));
  draw_label(painter, label, text);
}

// The last is at the top, as the largest is on a colour bar.
void HeatMapView::draw_names(QPainter& painter) const {
  const QFontMetricsF metrics(small_font());
  const double step =
      std::min(metrics.height() + 6, area().height() / static_cast<double>(data_.names.size()));
  QRectF swatch(area().right() + 8, area().top(), kBarWidth, std::min(step - 1, metrics.height()));
  painter.setPen(theme().text);
  for (std::size_t i = data_.names.size(); i-- > 0; swatch.translate(0, step)) {
    painter.fillRect(swatch, colour_of(static_cast<float>(i)));
    painter.drawText(QPointF(swatch.right() + 5, swatch.center().y() + metrics.capHeight() / 2),
                     qt_text(data_.names[i]));
  }
}

void HeatMapView::draw_image(QPainter& painter, const HeatGrid& grid) const {
  std::array<QRgb, kShades> shades{};
  for (std::size_t i = 0; i < shades.size(); ++i)
    shades[i] = theme().heat(static_cast<double>(i) / (kShades - 1));
  const QRgb neutral = theme().border.rgb();
  // One pixel for each of the device's, so that no viewer of a saved figure blurs or drops a cell.
  const QRectF box = QRectF(cell_box(grid, 0).topLeft(), cell_box(grid, grid.cells.size() - 1).bottomRight());
  const QRect shown = (box & area()).toRect();
  const double ratio = painter.device()->devicePixelRatioF();
  QImage image(shown.size() * ratio, QImage::Format_RGB32);
  const auto cell_at = [&](int pixel, double origin, double length, Count cells) {
    const double share = std::max(((pixel + 0.5) / ratio + origin) / length, 0.0);
    return std::min(static_cast<Count>(share * static_cast<double>(cells)), cells - 1);
  };
  std::vector<Count> columns;
  columns.reserve(static_cast<std::size_t>(image.width()));
  for (int x = 0; x < image.width(); ++x)
    columns.push_back(cell_at(x, shown.left() - box.left(), box.width(), grid.width));
  std::vector<QRgb> colours(grid.width);
  std::optional<Count> coloured_row;
  for (int y = 0; y < image.height(); ++y) {
    const Count row = cell_at(y, shown.top() - box.top(), box.height(), grid.height);
    for (Count i = 0; row != coloured_row && i < grid.width; ++i) {
      const float value = grid.cells[row * grid.width + i];
      colours[i] = std::isnan(value)      ? neutral
                   : !data_.names.empty() ? colour_of(value).rgb()
                                          : shades[static_cast<std::size_t>(heat_of(value) * (kShades - 1))];
    }
    coloured_row = row;
    std::transform(columns.begin(), columns.end(), reinterpret_cast<QRgb*>(image.scanLine(y)),
                   [&](Count column) { return colours[column]; });
  }
  painter.drawImage(shown, image);
}

void HeatMapView::draw_cells(QPainter& painter, const HeatGrid& grid) const {
  const QFontMetricsF metrics(small_font());
  const QSizeF size = cell_box(grid, 0).size();
  const bool by_magnitude = data_.scale == HeatMap::Scale::magnitude;
  const auto fits = [&](const char* text) { return metrics.horizontalAdvance(text) + 3 < size.width(); };
  int digits = fits(by_magnitude ? "-0.0000" : "00") ? 2 : 0;
  if (fits(by_magnitude ? "-0.000000" : "00.0")) digits = 3;
  if (size.height() < metrics.height() || grid.cell_width * grid.cell_height > 1 || !data_.names.empty())
    digits = 0;
  for (std::size_t cell = 0; cell < grid.cells.size(); ++cell) {
    const QRectF box = cell_box(grid, cell) & area();
    if (box.isEmpty()) continue;
    const float value = grid.cells[cell];
    const QColor colour = std::isnan(value) ? theme().grid : colour_of(value);
    painter.fillRect(QRectF(box.topLeft().toPoint(), box.bottomRight().toPoint() - QPoint(1, 1)), colour);
    const bool is_cut = box.width() < size.width() * 0.9 || box.height() < metrics.height() - 1;
    // Among a tensor's own values, NaN is a value. In a map of named rows, it marks an empty cell.
    if (digits == 0 || is_cut || (std::isnan(value) && (!by_magnitude || !data_.y.names.empty()))) continue;
    painter.setPen(ink_on(colour.rgb()));
    painter.drawText(box, Qt::AlignCenter, cell_text(value, data_.scale, digits));
  }
}

void HeatMapView::draw_colour_bar(QPainter& painter) const {
  const QRectF bar(area().right() + 8, area().top(), kBarWidth, area().height());
  const bool by_magnitude = data_.scale == HeatMap::Scale::magnitude;
  QLinearGradient gradient(bar.bottomLeft(), bar.topLeft());
  for (int stop = 0; stop <= 16; ++stop) {
    const double share = stop / 16.0;
    gradient.setColorAt(share, theme().heat(colours_.heat_at(share, theme().dark)));
  }
  painter.fillRect(bar, gradient);
  const QFontMetricsF metrics(small_font());
  painter.setPen(theme().muted);
  for (const Tick& tick : PlotAxis().ticks(colours_.span(), bar.height() / (by_magnitude ? 1.1 : 1),
                                           PlotAxis::Direction::down, text_size())) {
    const double share = colours_.height_of(tick.position);
    painter.drawText(QPointF(bar.right() + 4, bar.bottom() - share * bar.height() + metrics.capHeight() / 2),
                     qt_text(tick.label));
  }
  draw_right_title(painter, qt_text(data_.unit));
}

std::optional<HeatMapView::Hit> HeatMapView::hit(QPointF pixel) const {
  if (!area().contains(pixel)) return std::nullopt;
  const QPointF position = to_position(pixel) + QPointF(0.5, 0.5);
  const auto row = static_cast<Count>(std::max(position.y(), 0.0));
  const auto column = static_cast<Count>(std::max(position.x(), 0.0));
  for (const HeatGrid* grid : {&detail_, &data_.overview}) {
    if (row < grid->first_row || column < grid->first_column) continue;
    const Count down = (row - grid->first_row) / grid->cell_height;
    const Count across = (column - grid->first_column) / grid->cell_width;
    if (down >= grid->height || across >= grid->width) continue;
    return Hit{grid->first_row + down * grid->cell_height, grid->first_column + across * grid->cell_width,
               grid, down * grid->width + across};
  }
  return std::nullopt;
}

std::optional<ReadOut> HeatMapView::read_out(QPointF pixel) const {
  const std::optional<Hit> found = hit(pixel);
  if (!found || !data_.describe) return std::nullopt;
  return read_out_of(data_.describe(found->row, found->column, *found->grid, found->cell),
                     cell_box(*found->grid, found->cell) & area());
}

void HeatMapView::click(QPointF pixel) {
  if (const std::optional<Hit> found = hit(pixel)) Q_EMIT cell_clicked(found->row, found->column);
}

void HeatMapView::resizeEvent(QResizeEvent* event) {
  Plot::resizeEvent(event);
  Q_EMIT resized();
}

decltype(Figure::plot) HeatMapView::plot() const {
  HeatMap map = data_;
  map.overview = finest();
  return map;
}

Table HeatMapView::table() const {
  const auto grid = std::make_shared<const HeatGrid>(finest());
  std::vector<std::size_t> cells(grid->cells.size());
  std::iota(cells.begin(), cells.end(), 0);
  const auto place = [](const std::vector<std::string>& names, Count index) {
    return names.empty() ? count_cell(index) : Cell(names[index]);
  };
  return make_table<std::size_t>(
      std::move(cells), {{{"row"},
                          [=, names = data_.y.names](std::size_t i) {
                            return place(names, grid->first_row + i / grid->width * grid->cell_height);
                          }},
                         {{"column"},
                          [=, names = data_.x.names](std::size_t i) {
                            return place(names, grid->first_column + i % grid->width * grid->cell_width);
                          }},
                         {{"value"}, [=, names = data_.names](std::size_t i) {
                            if (std::isnan(grid->cells[i])) return Cell();
                            return names.empty() ? float_cell(grid->cells[i])
                                                 : place(names, static_cast<Count>(grid->cells[i]));
                          }}});
}

}  // namespace quantscope::ui
