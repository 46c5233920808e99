#include "ui/charts/figure_files.h"

#include <QBuffer>
#include <QPainter>
#include <QPdfWriter>
#include <QSvgRenderer>

namespace quantscope::ui {
namespace {

// Qt takes a list of font families for the name of one.
QByteArray with_one_font(const std::string& svg) {
  return QByteArray::fromStdString(svg).replace("=\"Inter, Helvetica, Arial, sans-serif\"", "=\"Inter\"");
}

}  // namespace

QImage image_of_svg(const std::string& svg, QSize most_pixels) {
  QSvgRenderer renderer(with_one_font(svg));
  QImage image(
      renderer.viewBoxF().size().scaled(most_pixels, Qt::KeepAspectRatio).toSize().expandedTo({1, 1}),
      QImage::Format_RGB32);
  image.fill(Qt::white);
  QPainter painter(&image);
  renderer.render(&painter);
  return image;
}

std::string png_of_svg(const std::string& svg, double points) {
  constexpr double kPixelsPerInch = 300;
  QImage image = image_of_svg(svg, {qRound(points / 72 * kPixelsPerInch), 1 << 14});
  image.setDotsPerMeterX(qRound(kPixelsPerInch / 0.0254));
  image.setDotsPerMeterY(image.dotsPerMeterX());
  QBuffer file;
  image.save(&file, "PNG");
  return file.data().toStdString();
}

std::string pdf_of_svg(const std::string& svg, double points) {
  QSvgRenderer renderer(with_one_font(svg));
  QBuffer file;
  file.open(QIODevice::WriteOnly);
  QPdfWriter pdf(&file);
  pdf.setCreator("QuantScope");
  pdf.setPageSize(QPageSize(renderer.viewBoxF().size() * (points / renderer.viewBoxF().width()),
                            QPageSize::Point, {}, QPageSize::ExactMatch));
  pdf.setPageMargins({});
  QPainter painter(&pdf);
  renderer.render(&painter);
  painter.end();
  return file.data().toStdString();
}

}  // namespace quantscope::ui
