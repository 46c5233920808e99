#pragma once

#include <QColor>
#include <QIcon>
#include <array>
#include <cstddef>

namespace quantscope::ui {

// Every colour of the window. Widgets that paint themselves look theirs up as they paint.
struct Theme {
  bool dark;
  QColor window;
  QColor surface;
  QColor border;
  QColor grid;
  QColor text;
  QColor muted;
  QColor accent;
  QColor selection;
  QColor warning;
  QColor warning_fill;
  QColor error;
  QColor error_fill;
  std::array<QColor, 8> series;

  // A second round of the palette is darker.
  [[nodiscard]] QColor series_colour(std::size_t index) const {
    return series[index % series.size()].darker(index / series.size() % 2 == 0 ? 100 : 170);
  }
  // From 0, which is close to the surface, to 1, which stands out most.
  [[nodiscard]] QRgb heat(double share) const;
};

const Theme& theme();
// All but the style sheet, under which widgets take five times as long to be made and nested.
void prepare_theme(bool dark);
void apply_theme(bool dark);

QColor with_alpha(QColor colour, double alpha);
// A dot in a series' colour, in whichever theme is in force when it is painted.
QIcon series_icon(std::size_t index);

}  // namespace quantscope::ui
