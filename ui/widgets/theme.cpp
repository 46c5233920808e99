#include "ui/widgets/theme.h"

#include <QApplication>
#include <QFile>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>
#include <algorithm>
#include <cmath>

namespace quantscope::ui {
namespace {

Theme light_theme() {
  return {.dark = false,
          .window = 0xF3F4F7,
          .surface = 0xFFFFFF,
          .border = 0xDCE0E7,
          .grid = 0xECEEF2,
          .text = 0x1B2130,
          .muted = 0x5F6878,
          .accent = 0x2563C9,
          .selection = 0xDFEAFB,
          .warning = 0x7A4B00,
          .warning_fill = 0xFFF1D2,
          .error = 0x9B1C1C,
          .error_fill = 0xFDE6E6};
}

Theme dark_theme() {
  return {.dark = true,
          .window = 0x14171C,
          .surface = 0x1D2128,
          .border = 0x343A45,
          .grid = 0x292E37,
          .text = 0xE6E9EF,
          .muted = 0x9AA3B2,
          .accent = 0x76ADFF,
          .selection = 0x293A56,
          .warning = 0xF5CD7A,
          .warning_fill = 0x382D15,
          .error = 0xFFA8A8,
          .error_fill = 0x401D20};
}

Theme& current_theme() {
  static Theme current = light_theme();
  return current;
}

QPalette palette_of(const Theme& tokens) {
  QPalette palette(tokens.surface, tokens.window);
  for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText,
                          QPalette::HighlightedText}) {
    palette.setColor(role, tokens.text);
    palette.setColor(QPalette::Disabled, role, tokens.muted);
  }
  palette.setColor(QPalette::Base, tokens.surface);
  palette.setColor(QPalette::AlternateBase, tokens.window);
  palette.setColor(QPalette::Highlight, tokens.selection);
  palette.setColor(QPalette::PlaceholderText, tokens.muted);
  palette.setColor(QPalette::Link, tokens.accent);
  return palette;
}

QString style_sheet_of(const Theme& tokens) {
  QFile file(":/style.qss");
  QString sheet = file.open(QFile::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
  // A name comes before any name that it begins with.
  const std::initializer_list<std::pair<const char*, QColor>> names = {
      {"@window", tokens.window},
      {"@surface", tokens.surface},
      {"@border", tokens.border},
      {"@grid", tokens.grid},
      {"@text", tokens.text},
      {"@muted", tokens.muted},
      {"@faint", with_alpha(tokens.muted, 0.6)},
      {"@accent", tokens.accent},
      {"@selection", tokens.selection},
      {"@warning_fill", tokens.warning_fill},
      {"@warning", tokens.warning},
      {"@error_fill", tokens.error_fill},
      {"@error", tokens.error}};
  for (const auto& [name, colour] : names) sheet.replace(name, colour.name(QColor::HexArgb));
  return sheet;
}

class DotEngine final : public QIconEngine {
 public:
  explicit DotEngine(std::size_t index) : index_(index) {}

  [[nodiscard]] QIconEngine* clone() const override { return new DotEngine(index_); }

  void paint(QPainter* painter, const QRect& box, QIcon::Mode /*mode*/, QIcon::State /*state*/) override {
    const double radius = std::min(box.width(), box.height()) * 0.32;
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setPen(Qt::NoPen);
    painter->setBrush(theme().series_colour(index_));
    painter->drawEllipse(QRectF(box).center(), radius, radius);
    painter->restore();
  }

  QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
    QPixmap image(size);
    image.fill(Qt::transparent);
    QPainter painter(&image);
    paint(&painter, image.rect(), mode, state);
    return image;
  }

 private:
  std::size_t index_;
};

}  // namespace

const Theme& theme() {
  return current_theme();
}

void prepare_theme(bool dark) {
  current_theme() = dark ? dark_theme() : light_theme();
  if (static bool has_style = false; !std::exchange(has_style, true)) {
    QApplication::setStyle("Fusion");
    QFont font = QApplication::font();
    font.setFamilies({"Inter", font.family()});
    font.setPointSizeF(std::max(font.pointSizeF(), 9.5));
    QApplication::setFont(font);
  }
  QApplication::setPalette(palette_of(theme()));
}

void apply_theme(bool dark) {
  prepare_theme(dark);
  qApp->setStyleSheet(style_sheet_of(theme()));
}

QColor with_alpha(QColor colour, double alpha) {
  colour.setAlphaF(static_cast<float>(alpha));
  return colour;
}

QIcon series_icon(std::size_t index) {
  return QIcon(new DotEngine(index));
}

}  // namespace quantscope::ui
