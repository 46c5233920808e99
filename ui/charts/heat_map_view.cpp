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
  return qGray(background) > 135 ? Qt::black : Qt::white;
}

QString cell_text(float value, HeatMapData::Scale scale, int digits) {
  if (scale == HeatMapData::Scale::low_is_hot) return QString::number(value, 'f', digits - 2);
  return QString::number(value, 'g', digits).replace("e-0", "e-");
}

}  // namespace

void HeatMapView::show_data(HeatMapData data, bool keep_view) {
  data_ = std::move(data);
  detail_ = {};
  fit_colours();
  const PlotView home{{-0.5, edge_before(std::max<Count>(data_.columns, 1))},
                      {-0.5, edge_before(std::max<Count>(data_.rows, 1))}};
  set_frame({.x = data_.x,
             .y = data_.y,
             .y_downwards = true,
             .has_grid = false,
             .placeholder = data_.overview.cells.empty() ? data_.placeholder : QString()},
            home, {3, 3}, keep_view);
}

void HeatMapView::show_detail(HeatGrid detail) {
  detail_ = std::move(detail);
  fit_colours();
  redraw();
}

void HeatMapView::mark(std::optional<QPointF> position) {
  marked_ = position;
  redraw();
}

void HeatMapView::fit_colours() {
  const bool by_magnitude = data_.scale == HeatMapData::Scale::magnitude;
  const std::vector<float>& cells = finest().cells;
  colours_ = {by_magnitude ? 0 : HUGE_VAL, -HUGE_VAL};
  hottest_.reset();
  double mean = 0;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const double value = by_magnitude ? std::abs(cells[i]) : cells[i];
    if (!std::isfinite(value)) continue;
    mean += value / static_cast<double>(cells.size());
    if (by_magnitude && value > std::max(colours_.high, 0.0)) hottest_ = i;
    colours_ = {std::min(colours_.low, value), std::max(colours_.high, value)};
  }
  if (!std::isfinite(colours_.length())) colours_ = {};
  // Where all cells are alike, as the errors under one scale are, none stands out and none is drawn as if it
  // did.
  if (by_magnitude && colours_.high < 1.3 * mean) hottest_.reset();
  if (by_magnitude) colours_.high = std::max(colours_.high, 2.5 * mean);
  // Differences of a small part of a decibel must not look dramatic.
  const double least = by_magnitude ? 0 : 1;
  if (colours_.length() <= least) colours_ = {colours_.high - least, colours_.high + 1 - least};
}

double HeatMapView::heat_of(double value) const {
  if (data_.scale == HeatMapData::Scale::magnitude)
    return std::sqrt(std::min(std::abs(value) / colours_.high, 1.0));

  return 0.9 * std::clamp((colours_.high - value) / colours_.length(), 0.0, 1.0) + (theme().dark ? 0.1 : 0);
}

QColor HeatMapView::colour_of(float value) const {
  if (data_.scale != HeatMapData::Scale::named) return theme().heat(heat_of(value));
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
  const bool by_magnitude = data_.scale == HeatMapData::Scale::magnitude;
  double widest = 0;
  for (const QString& name : data_.names) widest = std::max(widest, metrics.horizontalAdvance(name));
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
  const QPointF centre = marked_ ? to_pixel(*marked_) : cell_box(grid, hottest_.value_or(0)).center();
  if ((marked_ || (hottest_ && !has_large_cells)) && area().adjusted(-3, -3, 3, 3).contains(centre)) {
    QRectF ring(QPointF(), has_large_cells ? first.size() : QSizeF(16, 16));
    ring.moveCenter(centre);
    painter.setBrush(Qt::NoBrush);
    for (const QPen& pen : {QPen(theme().surface, 4), QPen(theme().accent, 2)}) {
      painter.setPen(pen);
      painter.drawRoundedRect(ring, 8, 8);
    }
  }
  if (data_.scale == HeatMapData::Scale::magnitude && !hottest_ && grid.cell_width * grid.cell_height > 1) {
    painter.setPen(ink_on(theme().heat(heat_of(math::finite_or_zero(grid.cells[0])))));
    painter.drawText(area().adjusted(8, 0, -8, -8), Qt::AlignHCenter | Qt::AlignBottom | Qt::TextWordWrap,
                     "The largest is about the same in every cell. Zoom in for single numbers.");
  }
  if (data_.scale == HeatMapData::Scale::named) return draw_names(painter);
  draw_colour_bar(painter);
}

// The last is at the top, as the largest is on a colour bar.
void HeatMapView::draw_names(QPainter& painter) const {
  const QFontMetricsF metrics(small_font());
  const double step =
      std::min(metrics.height() + 6, area().height() / static_cast<double>(data_.names.size()));
  QRectF swatch(area().right() + 8, area().top(), kBarWidth, std::min(step - 1, metrics.height()));
  painter.setPen(theme().text);
  for (qsizetype i = data_.names.size(); i-- > 0; swatch.translate(0, step)) {
    painter.fillRect(swatch, colour_of(static_cast<float>(i)));
    painter.drawText(QPointF(swatch.right() + 5, swatch.center().y() + metrics.capHeight() / 2),
                     data_.names[i]);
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
      colours[i] = std::isnan(value) ? neutral
                   : !data_.names.isEmpty()
                       ? colour_of(value).rgb()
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
  const bool by_magnitude = data_.scale == HeatMapData::Scale::magnitude;
  const auto fits = [&](const char* text) { return metrics.horizontalAdvance(text) + 3 < size.width(); };
  int digits = fits(by_magnitude ? "-0.0000" : "00") ? 2 : 0;
  if (fits(by_magnitude ? "-0.000000" : "00.0")) digits = 3;
  if (size.height() < metrics.height() || grid.cell_width * grid.cell_height > 1 || !data_.names.isEmpty())
    digits = 0;
  for (std::size_t cell = 0; cell < grid.cells.size(); ++cell) {
    const QRectF box = cell_box(grid, cell) & area();
    if (box.isEmpty()) continue;
    const float value = grid.cells[cell];
    const QColor colour = std::isnan(value) ? theme().grid : colour_of(value);
    painter.fillRect(QRectF(box.topLeft().toPoint(), box.bottomRight().toPoint() - QPoint(1, 1)), colour);
    const bool is_cut = box.width() < size.width() * 0.9 || box.height() < metrics.height() - 1;
    if (digits == 0 || is_cut || (std::isnan(value) && !by_magnitude)) continue;
    painter.setPen(ink_on(colour.rgb()));
    painter.drawText(box, Qt::AlignCenter, cell_text(value, data_.scale, digits));
  }
}

void HeatMapView::draw_colour_bar(QPainter& painter) const {
  const QRectF bar(area().right() + 8, area().top(), kBarWidth, area().height());
  const bool by_magnitude = data_.scale == HeatMapData::Scale::magnitude;
  QLinearGradient gradient(bar.bottomLeft(), bar.topLeft());
  for (int stop = 0; stop <= 16; ++stop) {
    const double share = stop / 16.0;
    gradient.setColorAt(
        share, theme().heat(by_magnitude ? share : heat_of(std::lerp(colours_.low, colours_.high, share))));
  }
  painter.fillRect(bar, gradient);
  const QFontMetricsF metrics(small_font());
  painter.setPen(theme().muted);
  for (const Tick& tick :
       PlotAxis().ticks(colours_, bar.height() / (by_magnitude ? 1.1 : 1), Qt::Vertical, metrics)) {
    const double share =
        by_magnitude ? heat_of(tick.position) : (tick.position - colours_.low) / colours_.length();
    painter.drawText(QPointF(bar.right() + 4, bar.bottom() - share * bar.height() + metrics.capHeight() / 2),
                     tick.label);
  }
  draw_right_title(painter, data_.unit);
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
  if (!found) return std::nullopt;
  ReadOut shown = data_.describe(found->row, found->column, *found->grid, found->cell);
  shown.highlight = cell_box(*found->grid, found->cell) & area();
  return shown;
}

void HeatMapView::click(QPointF pixel) {
  if (const std::optional<Hit> found = hit(pixel)) Q_EMIT cell_clicked(found->row, found->column);
}

void HeatMapView::resizeEvent(QResizeEvent* event) {
  Plot::resizeEvent(event);
  Q_EMIT resized();
}

Table HeatMapView::table() const {
  const auto grid = std::make_shared<const HeatGrid>(finest());
  std::vector<std::size_t> cells(grid->cells.size());
  std::iota(cells.begin(), cells.end(), 0);
  const auto place = [](const QStringList& names, Count index) {
    return names.isEmpty() ? count_cell(index) : Cell(names[static_cast<qsizetype>(index)].toStdString());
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
                            return names.isEmpty() ? float_cell(grid->cells[i])
                                                   : place(names, static_cast<Count>(grid->cells[i]));
                          }}});
}

}  // namespace quantscope::ui
