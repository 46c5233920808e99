#pragma once

#include <QComboBox>

#include "ui/widgets/parts.h"

namespace quantscope::ui {

// Settings one below another.
class Settings : public QWidget {
 public:
  Settings();

  template <class Widget>
  Widget* add(Widget* widget) {
    layout()->addWidget(widget);
    return widget;
  }
  // Its parent is the row, which has its title too.
  QComboBox* add_choice(const QString& title, const QString& help, const QStringList& choices);
};

// The card at the side of a page, which scrolls when its settings are too many.
QWidget* make_side_card(std::initializer_list<QWidget*> parts);

}  // namespace quantscope::ui
