#pragma once

#include <QWidget>
#include <optional>
#include <set>

#include "engine/results/figure_style.h"
#include "engine/results/plot_layout.h"
#include "engine/results/table.h"
#include "ui/models/qt_text.h"

namespace quantscope::ui {

class Exporter;

// The names of the series that the user has hidden.
using SeriesNames = std::set<std::string>;

// What the pointer is over.
struct ReadOut {
  struct Line {
    QString name;
    QString value;
    std::optional<QColor> colour;
  };
  QString title;
  std::vector<Line> lines;
  QRectF highlight;  // in pixels; with no width, a vertical line
};
ReadOut read_out_of(const Details& details, const QRectF& highlight);

// What charts and heat maps share: the view and its gestures, the read-out, and export.
class Plot : public QWidget {
  Q_OBJECT

 public:
  // The name is for assistive tools.
  Plot(Exporter& exporter, const QString& name);

  [[nodiscard]] const PlotView& view() const { return view_; }
  [[nodiscard]] bool is_zoomed() const { return view_ != home_; }
  void zoom_to(PlotView view);
  void reset_view();
  void follow_x(const Plot& leader);
  // Their areas begin at one x. They live as long as this does.
  // A plot may leave the title of its x axis to one below it.
  void line_up_with(const std::vector<Plot*>& column, bool has_x_title);

  [[nodiscard]] QFont small_font() const;
  // Where the data is drawn.
  [[nodiscard]] QRectF area() const;
  [[nodiscard]] QPointF to_pixel(Point position) const;
  [[nodiscard]] QPointF to_position(QPointF pixel) const;
  [[nodiscard]] virtual std::optional<ReadOut> read_out(QPointF pixel) const = 0;

  [[nodiscard]] QString caption() const {
    return qt_text(heading_.caption.empty() ? heading_.title : heading_.caption + " · " + heading_.title);
  }
  // Draws the figure alone, with nothing of the pointer or the focus.
  void draw_figure(QPainter& painter);
  // The same, for a figure that stands by itself.
  void draw_saved_figure(QPainter& painter);
  // Opens the menu that a right click does.
  QWidget* make_menu_button();

 Q_SIGNALS:
  void view_changed();

 protected:
  // Takes the figure's caption and name for saved copies, and returns its plot. A plot of another kind gives
  // an empty one.
  template <class Kind>
  Kind adopt(const Figure& figure) {
    heading_ = {figure.name, figure.title, figure.caption, {}, figure.group};
    return std::holds_alternative<Kind>(figure.plot) ? std::get<Kind>(figure.plot) : Kind();
  }
  [[nodiscard]] TextSize text_size() const;

  struct Frame {
    PlotAxis x;
    PlotAxis y;
    bool y_downwards = false;
    bool has_grid = true;
    std::string placeholder;  // shown instead of the plot
  };

  // The view goes home unless it is kept. It cannot zoom in beyond `finest`.
  void set_frame(Frame frame, PlotView home, QSizeF finest, bool keep_view);

  // Draws a text in a box that covers the data under it.
  static void draw_label(QPainter& painter, const QRectF& label, const QString& text);
  // Of a second axis or a colour bar.
  void draw_right_title(QPainter& painter, const QString& title) const;
  // Changes the vertical span without the limits that the user's zoom has.
  void fit_y(Span span);

  virtual void draw_content(QPainter& painter) = 0;
  // The room that a legend, a colour bar or a second axis takes at the top and the right.
  [[nodiscard]] virtual QMarginsF extra_margins() const = 0;
  [[nodiscard]] virtual Table table() const = 0;
  // Returns what is shown, for a saved figure.
  [[nodiscard]] virtual decltype(Figure::plot) plot() const = 0;
  [[nodiscard]] virtual SeriesNames hidden_series() const { return {}; }
  // False where the vertical span follows the data, until a box is drawn.
  [[nodiscard]] virtual bool zooms_vertically() const { return true; }
  virtual void view_moved() {}
  // What the wheel zooms about.
  [[nodiscard]] virtual QPointF anchor_at(QPointF pixel) const { return to_position(pixel); }
  virtual void click(QPointF pixel) = 0;

  [[nodiscard]] bool is_being_saved() const { return is_being_saved_; }
  [[nodiscard]] bool is_boxed() const { return boxed_; }
  void forget_box() { boxed_ = false; }

  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void changeEvent(QEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  // The figure is kept as an image between changes, so that the pointer costs no redraw.
  void redraw();

 private:
  void add_menu_actions(Exporter& exporter);
  void offer_figure(Exporter& exporter) const;
  void zoom_about(QPointF position, double factor);
  void pan_by(QPointF pixels);
  void draw_axes(QPainter& painter) const;
  void draw_read_out(QPainter& painter, QPointF pointer) const;
  [[nodiscard]] std::vector<Tick> y_ticks(double height) const;
  [[nodiscard]] bool shows_x_title() const { return has_x_title_ || is_being_saved_; }
  [[nodiscard]] QRectF own_area() const;

  Figure heading_;  // Without its plot.
  Frame frame_;
  PlotView home_;
  PlotView view_;
  QSizeF finest_;
  bool has_x_title_ = true;
  bool boxed_ = false;
  bool is_being_saved_ = false;
  QPixmap figure_;
  mutable std::optional<QRectF> area_;
  std::optional<QPointF> pointer_;
  std::optional<QPointF> pressed_at_;
  bool panning_ = false;
  std::vector<Plot*> column_;
};

}  // namespace quantscope::ui
