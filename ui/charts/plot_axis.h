// An axis of any plot. Positions along it are linear: a logarithmic axis holds the logarithm.
#pragma once

#include <QFontMetricsF>
#include <QString>
#include <QStringList>
#include <cstdint>
#include <vector>

namespace quantscope::ui {

struct Span {
  double low = 0;
  double high = 1;

  [[nodiscard]] double length() const { return high - low; }
  [[nodiscard]] bool holds(double position) const { return position >= low && position <= high; }
  bool operator==(const Span&) const = default;
};

struct Tick {
  double position;
  QString label;
};

struct PlotAxis {
  enum class Scale : std::uint8_t { linear, whole, log10, log2 };

  QString title;
  Scale scale = Scale::linear;
  QStringList names;  // of the positions 0, 1, 2...; an empty name has no tick

  // Not finite for a value that the axis cannot show.
  [[nodiscard]] double position_of(double value) const;
  // Round, and far enough apart for their labels.
  [[nodiscard]] std::vector<Tick> ticks(Span span, double pixels, Qt::Orientation orientation,
                                        const QFontMetricsF& font) const;
};

// To four digits, with k and M for large numbers.
QString number_text(double value);

}  // namespace quantscope::ui
