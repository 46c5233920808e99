#include "ui/charts/shaded_text_view.h"

#include <QMenu>
#include <QPushButton>
#include <QTextCursor>
#include <cmath>

#include "engine/results/palette.h"
#include "ui/models/qt_text.h"
#include "ui/state/exporter.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

namespace quantscope::ui {

ShadedTextView::ShadedTextView(Exporter& exporter, const QString& name) : exporter_(exporter) {
  setObjectName(name);
  setAccessibleName(name);
  setReadOnly(true);
  setUndoRedoEnabled(false);
  setTabChangesFocus(true);
  setFrameShape(QFrame::NoFrame);
}

void ShadedTextView::show_figure(const Figure& figure) {
  figure_ = figure;
  clear();
  const auto* text = std::get_if<ShadedText>(&figure.plot);
  if (text == nullptr) return;
  QTextCursor cursor(document());
  cursor.beginEditBlock();
  QTextCharFormat aside;
  aside.setForeground(QColor(Qt::gray));
  cursor.insertText(qt_text(text->key()) + "\n\n", aside);
  for (std::size_t i = 0; i < text->pieces.size(); ++i) {
    QString piece = qt_text(text->pieces[i]).remove('\r');
    if (std::isnan(text->values[i])) {
      cursor.insertText(piece, aside);
      continue;
    }
    QTextCharFormat shade;
    shade.setBackground(with_alpha(QColor(kShadeRgb), text->opacity(i)));
    shade.setToolTip(
        tooltip_text("“" + name_text(text->pieces[i]) + "”: " + qt_text(number_text(text->values[i]))));
    // The end of a line has no width of its own to shade.
    cursor.insertText(piece.replace('\n', "¶\n"), shade);
  }
  cursor.endEditBlock();
  moveCursor(QTextCursor::Start);
}

QWidget* ShadedTextView::make_menu_button() {
  QPushButton* button = make_save_button(accessibleName());
  button->menu()->addAction("Save as a figure…", this, [this] {
    if (figure_.has_data()) Q_EMIT exporter_.figure_offered(figure_, {});
  });
  return button;
}

}  // namespace quantscope::ui
