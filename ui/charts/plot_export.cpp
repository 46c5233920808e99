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

namespace quantscope::ui {
namespace {

QImage image_of(Plot& plot) {
  constexpr int kPrintScale = 3;
  QImage image(plot.size() * kPrintScale, QImage::Format_RGB32);
  image.setDevicePixelRatio(kPrintScale);
  QPainter painter(&image);
  plot.draw_figure(painter);
  return image;
}

QByteArray png_of(Plot& plot) {
  QBuffer buffer;
  image_of(plot).save(&buffer, "PNG");
  return buffer.data();
}

QByteArray svg_of(Plot& plot) {
  QBuffer buffer;
  QSvgGenerator svg;
  svg.setOutputDevice(&buffer);
  svg.setResolution(plot.logicalDpiY());
  svg.setSize(plot.size());
  svg.setViewBox(plot.rect());
  svg.setTitle(plot.accessibleName());
  svg.setDescription("Made with QuantScope");
  if (QPainter painter(&svg); painter.isActive()) plot.draw_figure(painter);
  return buffer.data();
}

}  // namespace

void Plot::add_menu_actions(Exporter& exporter) {
  const QString stem = objectName().toLower().replace(' ', '-');
  addAction("Copy image", QKeySequence::Copy, this, [this] {
    QGuiApplication::clipboard()->setImage(image_of(*this));
  })->setShortcutContext(Qt::WidgetShortcut);
  addAction("Save as PNG…", this,
            [=, this, &exporter] { exporter.save_bytes(this, stem + ".png", png_of(*this)); });
  addAction("Save as SVG…", this,
            [=, this, &exporter] { exporter.save_bytes(this, stem + ".svg", svg_of(*this)); });
  addAction("Save as CSV…", this,
            [=, this, &exporter] { exporter.save_table(this, stem + ".csv", table()); });
  addAction("Reset zoom\tEsc", this, &Plot::reset_view);
  setContextMenuPolicy(Qt::ActionsContextMenu);
}

QWidget* Plot::make_menu_button() {
  QPushButton* button = make_button("Save", "menu");
  button->setAccessibleName("Save " + accessibleName());
  button->setToolTip("Copy or save this figure.\nWheel or drag to zoom, Shift-drag to pan, Escape to reset.");
  button->setMenu(new QMenu(button));
  button->menu()->addActions(actions());
  return button;
}

}  // namespace quantscope::ui
