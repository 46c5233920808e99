#include "ui/charts/series_painter.h"

#include <QAreaSeries>
#include <QChart>
#include <QGraphicsLayout>
#include <QGraphicsScene>
#include <QLineSeries>
#include <QValueAxis>
#include <algorithm>

#include "engine/results/plot_layout.h"
#include "ui/widgets/theme.h"

namespace quantscope::ui {

struct SeriesPainter::Scene {
  QGraphicsScene scene;
  QChart* chart = new QChart;
  QValueAxis* x = new QValueAxis;
  QValueAxis* y = new QValueAxis;
};

namespace {

// Qt Charts takes ranges within 1e-12 for equal, so it is handed pixels and not the data's units.
QList<QPointF> to_pixels(const std::vector<Point>& points, QSizeF size, Span x, Span y) {
  constexpr double kFar = 1e5;
  QList<QPointF> pixels;
  pixels.reserve(std::ssize(points));
  for (const Point& point : points)
    pixels.append({std::clamp((point.x - x.low) / x.length() * size.width(), -kFar, kFar),
                   std::clamp((point.y - y.low) / y.length() * size.height(), -kFar, kFar)});
  return pixels;
}

QAbstractSeries* make_bars(const QList<QPointF>& outline, const QColor& colour) {
  auto* bars = new QAreaSeries;
  auto* tops = new QLineSeries(bars);
  tops->replace(outline);
  bars->setUpperSeries(tops);
  auto* base = new QLineSeries(bars);
  base->replace({outline.first(), outline.last()});
  bars->setLowerSeries(base);
  bars->setPen(QPen(colour, 1, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
  bars->setBrush(with_alpha(colour, 0.6));
  return bars;
}

QAbstractSeries* make_line(const QList<QPointF>& points, const Series& series, double pixels_per_point) {
  auto* line = new QLineSeries;
  const bool joined = series.kind != Series::Kind::dots;
  const bool is_dense = pixels_per_point < 4;
  const Qt::PenStyle style = series.dashed ? Qt::DashLine : Qt::SolidLine;
  // A wide pen takes many times as long, and would blot a dense line.
  line->setPen(
      QPen(colour_of(series), is_dense ? 1 : 1.8, joined ? style : Qt::NoPen, Qt::FlatCap, Qt::BevelJoin));
  line->setPointsVisible(series.kind != Series::Kind::line || points.size() == 1);
  line->setMarkerSize(joined ? 2.6 : series.dot_size * std::clamp(pixels_per_point * 0.3, 1.4, 4.0));
  line->replace(points);
  return line;
}

// Qt Charts would work out the outline of a line through all of them.
void draw_cloud(QPainter& painter, const QRectF& area, const QList<QPointF>& points, const QColor& colour) {
  for (const QPointF& point : points)
    painter.fillRect(QRectF(area.left() + point.x() - 1, area.bottom() - point.y() - 1, 2, 2), colour);
}

}  // namespace

QColor colour_of(const Series& series) {
  return series.colour ? theme().series_colour(*series.colour) : theme().text;
}

SeriesPainter::SeriesPainter() : scene_(std::make_unique<Scene>()) {
  QChart* chart = scene_->chart;
  scene_->scene.setItemIndexMethod(QGraphicsScene::NoIndex);
  scene_->scene.addItem(chart);
  chart->setBackgroundVisible(false);
  chart->legend()->hide();
  chart->addAxis(scene_->x, Qt::AlignBottom);
  chart->addAxis(scene_->y, Qt::AlignLeft);
  scene_->x->setVisible(false);
  scene_->y->setVisible(false);
}

SeriesPainter::~SeriesPainter() = default;

void SeriesPainter::draw(QPainter& painter, const QRectF& area, const Series& series, Span x, Span y,
                         double floor) {
  const std::span<const Point> visible = visible_part(series.points, x);
  if (visible.empty() || area.isEmpty()) return;
  const bool is_bars = series.kind == Series::Kind::bars;
  const bool is_dots = series.kind == Series::Kind::dots;
  if (is_dots && static_cast<double>(visible.size()) > area.width()) {
    const std::vector<Point> cloud = thin_out(visible, {x, y}, area.width(), area.height());
    return draw_cloud(painter, area, to_pixels(cloud, area.size(), x, y), colour_of(series));
  }
  const QList<QPointF> points = to_pixels(is_bars   ? bar_outline(visible, series.bar_width, floor)
                                          : is_dots ? std::vector(visible.begin(), visible.end())
                                                    : reduce_to_width(visible, x, area.width() / 2),
                                          area.size(), x, y);
  QAbstractSeries* drawn = is_bars
                               ? make_bars(points, colour_of(series))
                               : make_line(points, series, area.width() / static_cast<double>(points.size()));

  QChart* chart = scene_->chart;
  const QRectF whole(QPointF(0, 0), area.size());
  chart->setGeometry(whole);
  chart->setPlotArea(whole);
  chart->addSeries(drawn);
  drawn->attachAxis(scene_->x);
  drawn->attachAxis(scene_->y);
  scene_->x->setRange(0, area.width());
  scene_->y->setRange(0, area.height());
  chart->layout()->activate();
  scene_->scene.render(&painter, area, whole);
  chart->removeAllSeries();
}

}  // namespace quantscope::ui
