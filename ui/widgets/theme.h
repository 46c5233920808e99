#pragma once

#include <QColor>
#include <QIcon>

#include <cstddef>
#include "engine/results/palette.h"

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

  [[nodiscard]] QColor series_colour(std::size_t index) const { return series_rgb(index, dark); }
  [[nodiscard]] QRgb heat(double share) const { return 0xFF000000 | heat_rgb(share, dark); }
};

const Theme& theme();
// Sets up the theme except for its style sheet, because widgets are five times slower to make under one.
void prepare_theme(bool dark);
void apply_theme(bool dark);

QColor with_alpha(QColor colour, double alpha);
// A dot in a series' colour, in whichever theme is in force when it is painted.
QIcon series_icon(std::size_t index);

}  // namespace quantscope::ui
