#pragma once

#include <QSet>

#include "ui/charts/chart_data.h"
#include "ui/charts/plot.h"

namespace quantscope::ui {

struct StackedBarData {
  QStringList bars;
  std::vector<Series> parts;  // each has a point for each bar, whose y is its length
  QString unit;
  std::function<QString(double length)> describe;
  QString title;  // of the lengths' axis
  std::optional<double> limit;
  QString limit_name;
  QString placeholder = " ";  // shown when there are no bars
};

// Bars from left to right, each made of the same parts, beside a limit.
class StackedBars : public Plot {
  Q_OBJECT

 public:
  using Plot::Plot;

  void show_data(StackedBarData data);
  [[nodiscard]] const StackedBarData& data() const { return data_; }
  [[nodiscard]] std::optional<ReadOut> read_out(QPointF pixel) const override;

 protected:
  void draw_content(QPainter& painter) override;
  [[nodiscard]] QMarginsF extra_margins() const override;
  [[nodiscard]] Table table() const override;
  void click(QPointF pixel) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void place();
  void toggle(std::size_t part);
  void draw_limit(QPainter& painter) const;
  [[nodiscard]] double length_of(qsizetype bar) const;
  [[nodiscard]] QRectF box_of(qsizetype bar, double from, double to) const;

  StackedBarData data_;
  QSet<QString> hidden_;
};

}  // namespace quantscope::ui
