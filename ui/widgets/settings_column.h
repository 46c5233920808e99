#pragma once

#include <QComboBox>

#include "engine/core/option_fields.h"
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
  // Adds a control in a row with the title and the tooltip of a field.
  void add_titled(const OptionField& field, QWidget* control);
  // Adds a titled drop-down. Its parent widget is the row, so hiding that hides the title too.
  QComboBox* add_choice(const QString& title, const QString& help, const QStringList& choices);
  // The same, with the title, the tooltip and the choices of a field.
  QComboBox* add_choice(const OptionField& field);
};

// The card at the side of a page, which scrolls when its settings are too many.
QWidget* make_side_card(std::initializer_list<QWidget*> parts);

}  // namespace quantscope::ui
