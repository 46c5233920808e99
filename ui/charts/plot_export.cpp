// A plot's menu: copying it, and saving it as a figure or as CSV.
#include <QAction>
#include <QClipboard>
#include <QGuiApplication>
#include <QMenu>
#include <QPainter>

#include "ui/charts/plot.h"
#include "ui/state/exporter.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

namespace quantscope::ui {
namespace {

// A chart that is small in the window has too few ticks, and too little room for its caption, to stand alone.
class Enlargement {
 public:
  explicit Enlargement(Plot& plot) : plot_(plot), quiet_(plot), size_(plot.size()) {
    const int caption = std::min(plot.fontMetrics().horizontalAdvance(plot.caption()) + 2, 900);
    plot.resize(size_.expandedTo({std::max(caption, 560), 320}));
  }
  Enlargement(const Enlargement&) = delete;
  Enlargement& operator=(const Enlargement&) = delete;
  ~Enlargement() { plot_.resize(size_); }

 private:
  Plot& plot_;
  QSignalBlocker quiet_;
  QSize size_;
};

QSize captioned_size(const Plot& plot) {
  return plot.size() + QSize(16, plot.fontMetrics().height() + 20);
}

void draw_captioned(QPainter& painter, Plot& plot) {
  const QRect whole(QPoint(), captioned_size(plot));
  painter.fillRect(whole, theme().surface);
  painter.setFont(plot.font());
  painter.setPen(theme().text);
  painter.drawText(whole.adjusted(8, 6, 0, 0), 0,
                   plot.fontMetrics().elidedText(plot.caption(), Qt::ElideLeft, plot.width()));
  painter.translate(8, whole.height() - plot.height() - 8);
  plot.draw_saved_figure(painter);
}

QImage image_of(Plot& plot) {
  constexpr int kPrintScale = 3;
  const Enlargement enlarged(plot);
  QImage image(captioned_size(plot) * kPrintScale, QImage::Format_RGB32);
  image.setDevicePixelRatio(kPrintScale);
  QPainter painter(&image);
  draw_captioned(painter, plot);
  return image;
}

}  // namespace

void Plot::draw_saved_figure(QPainter& painter) {
  is_being_saved_ = true;
  area_.reset();
  draw_figure(painter);
  is_being_saved_ = false;
  area_.reset();
}

void Plot::offer_figure(Exporter& exporter) const {
  Figure figure = heading_;
  figure.plot = plot();
  if (!frame_.placeholder.empty()) return Q_EMIT exporter.done("This chart has nothing to save yet.");
  // A report has only the whole tensor's coarse cells, so the settings of a part must not apply to it.
  if (const auto* map = std::get_if<HeatMap>(&figure.plot);
      map != nullptr && is_zoomed() && map->scale == HeatMap::Scale::magnitude)
    figure.caption += " · a part";
  FigureStyle seen{.hidden = hidden_series()};
  if (is_zoomed()) seen.x = {.from = frame_.x.value_at(view_.x.low), .to = frame_.x.value_at(view_.x.high)};
  if (is_zoomed() && zooms_vertically())
    seen.y = {.from = frame_.y.value_at(view_.y.low), .to = frame_.y.value_at(view_.y.high)};
  Q_EMIT exporter.figure_offered(figure, seen);
}

void Plot::add_menu_actions(Exporter& exporter) {
  addAction("Copy image", QKeySequence::Copy, this, [this] {
    QGuiApplication::clipboard()->setImage(image_of(*this));
  })->setShortcutContext(Qt::WidgetShortcut);
  addAction("Save as a figure…", this, [this, &exporter] { offer_figure(exporter); });
  addAction("Save as CSV…", this, [this, &exporter] {
    exporter.save_table(this, qt_text(heading_.name.empty() ? "figure" : heading_.name) + ".csv", table());
  });
  addAction("Reset zoom\tEsc", this, &Plot::reset_view);
  setContextMenuPolicy(Qt::ActionsContextMenu);
}

QWidget* Plot::make_menu_button() {
  QPushButton* button = make_save_button(accessibleName());
  button->menu()->addActions(actions());
  return button;
}

}  // namespace quantscope::ui
