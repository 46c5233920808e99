#pragma once

#include <QTextEdit>

#include "engine/results/figure.h"

namespace quantscope::ui {

class Exporter;

// Shows a ShadedText. The tooltip of a piece gives its value.
class ShadedTextView : public QTextEdit {
 public:
  // The name is for assistive tools.
  ShadedTextView(Exporter& exporter, const QString& name);

  // A figure of another kind clears it.
  void show_figure(const Figure& figure);
  QWidget* make_menu_button();

 private:
  Exporter& exporter_;
  Figure figure_;
};

}  // namespace quantscope::ui
