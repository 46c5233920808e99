#pragma once

#include <QSet>

#include "ui/charts/chart_data.h"
#include "ui/charts/plot.h"

namespace quantscope::ui {

struct TradeOff {
  QPointF at;  // an infinite y is drawn at the top
  QString label;
  std::size_t group = 0;
  bool is_joined = false;
  bool is_hollow = false;
  bool is_faint = false;
  bool is_ringed = false;
  bool is_featured = false;  // larger, and above the others
  std::vector<ReadOut::Line> details;
  std::size_t key = 0;  // for whoever is told of a click
};

struct TradeOffData {
  PlotAxis x;
  PlotAxis y;
  std::vector<Series> groups;    // their names and colours
  std::vector<TradeOff> points;  // by rising x
  std::vector<Series> lines;     // the axes are not fitted to these
  QString joined_name;
  QString placeholder = " ";  // shown when there are no points
};

// Named points, of which some are joined. Labels go where there is room, those of the joined points first.
class TradeOffChart : public Plot {
  Q_OBJECT

 public:
  using Plot::Plot;

  void show_data(TradeOffData data, bool keep_view = false);
  [[nodiscard]] const TradeOffData& data() const { return data_; }
  [[nodiscard]] std::optional<ReadOut> read_out(QPointF pixel) const override;
  [[nodiscard]] QPointF pixel_of(const TradeOff& point) const;

 Q_SIGNALS:
  void point_clicked(std::size_t key);

 protected:
  void draw_content(QPainter& painter) override;
  [[nodiscard]] QMarginsF extra_margins() const override;
  [[nodiscard]] Table table() const override;
  void click(QPointF pixel) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void toggle(std::size_t entry);
  [[nodiscard]] double x_of(const TradeOff& point) const;
  [[nodiscard]] std::vector<const TradeOff*> visible_points() const;
  [[nodiscard]] const TradeOff* point_near(QPointF pixel) const;
  void draw_line(QPainter& painter, const QPolygonF& pixels, const QPen& pen) const;
  void draw_labels(QPainter& painter, std::vector<const TradeOff*> points) const;

  TradeOffData data_;
  std::vector<Series> legend_;  // the groups, the joining line, the other lines
  QSet<QString> hidden_;
  double top_ = 0;           // the position of an infinite y
  double right_ = HUGE_VAL;  // that of the hollow points which lie far beyond the others
};

}  // namespace quantscope::ui
