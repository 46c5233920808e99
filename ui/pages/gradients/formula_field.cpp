#include "ui/pages/gradients/formula_field.h"

#include <QPainter>

#include "ui/models/qt_text.h"
#include "ui/widgets/theme.h"

namespace quantscope::ui {

FormulaField::FormulaField(const QString& name, const std::string& formula, bool is_for_step)
    : QLineEdit(qt_text(formula)), is_for_step_(is_for_step) {
  setObjectName(name);
  setAccessibleName(name);
  setCursorPosition(0);
  check();
  connect(this, &QLineEdit::textChanged, this, &FormulaField::check);
}

void FormulaField::check() {
  mistake_.reset();
  try {
    last_good_ =
        is_for_step_ && text().trimmed().isEmpty() ? "" : Formula(text().toStdString(), is_for_step_).text();
  } catch (const FormulaError& mistake) {
    mistake_ = mistake;
  }
}

void FormulaField::paintEvent(QPaintEvent* event) {
  QLineEdit::paintEvent(event);
  if (!mistake_) return;
  // The cursor shows how far the text has scrolled.
  const double origin =
      QRectF(cursorRect()).center().x() - fontMetrics().horizontalAdvance(text().left(cursorPosition()));
  const auto x_of = [&, bytes = text().toStdString()](Count place) {
    return origin + fontMetrics().horizontalAdvance(qt_text(bytes.substr(0, place)));
  };
  const double left = x_of(mistake_->place.begin);
  const QRectF marked(left, 4, std::max(x_of(mistake_->place.end) - left, 7.0), height() - 8);
  QColor shade = theme().error;
  QPainter painter(this);
  painter.fillRect(QRectF(marked.bottomLeft() - QPointF(0, 2), marked.bottomRight()), shade);
  shade.setAlpha(55);
  painter.fillRect(marked, shade);
}

}  // namespace quantscope::ui
