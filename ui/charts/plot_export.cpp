// A plot's menu: copying it, and saving it as PNG, SVG or CSV.
#include <QAction>
#include <QBuffer>
#include <QClipboard>
#include <QGuiApplication>
#include <QMenu>
#include <QPainter>
#include <QSvgGenerator>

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

QByteArray png_of(Plot& plot) {
  QBuffer buffer;
  image_of(plot).save(&buffer, "PNG");
  return buffer.data();
}

QByteArray svg_of(Plot& plot) {
  const Enlargement enlarged(plot);
  QBuffer buffer;
  QSvgGenerator svg;
  svg.setOutputDevice(&buffer);
  svg.setResolution(plot.logicalDpiY());
  svg.setSize(captioned_size(plot));
  svg.setViewBox(QRect(QPoint(), captioned_size(plot)));
  svg.setTitle(plot.accessibleName());
  svg.setDescription("Made with QuantScope");
  if (QPainter painter(&svg); painter.isActive()) draw_captioned(painter, plot);
  return buffer.buffer().replace("font-family=\"Inter\"", "font-family=\"Inter, sans-serif\"");
}

}  // namespace

void Plot::draw_saved_figure(QPainter& painter) {
  is_being_saved_ = true;
  area_.reset();
  draw_figure(painter);
  is_being_saved_ = false;
  area_.reset();
}

void Plot::add_menu_actions(Exporter& exporter) {
  addAction("Copy image", QKeySequence::Copy, this, [this] {
    QGuiApplication::clipboard()->setImage(image_of(*this));
  })->setShortcutContext(Qt::WidgetShortcut);
  addAction("Save as PNG…", this,
            [this, &exporter] { exporter.save_bytes(this, file_stem_ + ".png", png_of(*this)); });
  addAction("Save as SVG…", this,
            [this, &exporter] { exporter.save_bytes(this, file_stem_ + ".svg", svg_of(*this)); });
  addAction("Save as CSV…", this,
            [this, &exporter] { exporter.save_table(this, file_stem_ + ".csv", table()); });
  addAction("Reset zoom\tEsc", this, &Plot::reset_view);
  setContextMenuPolicy(Qt::ActionsContextMenu);
}

QWidget* Plot::make_menu_button() {
  QPushButton* button = make_save_button(accessibleName());
  button->menu()->addActions(actions());
  return button;
}

}  // namespace quantscope::ui
