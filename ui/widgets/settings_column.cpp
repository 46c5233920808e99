#include "ui/widgets/settings_column.h"

#include <QScrollArea>
#include "ui/models/qt_text.h"
#include "ui/widgets/bindings.h"

namespace quantscope::ui {

Settings::Settings() {
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins(0, 0, 0, 0);
  column->setSpacing(5);
}

void Settings::add_titled(const OptionField& field, QWidget* control) {
  control->setObjectName(title_of(field));
  control->setAccessibleName(title_of(field));
  QWidget* row = add(new QWidget);
  row->setToolTip(tooltip_of(field));
  lay_out_setting(row, title_of(field))->addWidget(control, 1);
}

QComboBox* Settings::add_choice(const QString& title, const QString& help, const QStringList& choices) {
  auto* box = new QComboBox;
  box->addItems(choices);
  box->setObjectName(title);
  box->setAccessibleName(title);
  box->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  QWidget* row = add(new QWidget);
  row->setToolTip(help);
  lay_out_setting(row, title)->addWidget(box, 1);
  return box;
}

QComboBox* Settings::add_choice(const OptionField& field) {
  QStringList choices;
  for (const std::string& choice : field.choices) choices.append(qt_text(choice));
  return add_choice(title_of(field), tooltip_of(field), choices);
}

QWidget* make_side_card(std::initializer_list<QWidget*> parts) {
  auto* content = new Settings;
  content->layout()->setContentsMargins(10, 10, 10, 10);
  for (QWidget* part : parts) {
    if (part != nullptr) content->add(part);
  }
  static_cast<QVBoxLayout*>(content->layout())->addStretch();
  auto* card = new QScrollArea;
  card->setProperty("role", "card");
  card->setFocusPolicy(Qt::NoFocus);
  card->setWidgetResizable(true);
  card->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  card->setWidget(content);
  content->setAutoFillBackground(false);
  card->viewport()->setAutoFillBackground(false);
  card->setFixedWidth(card->fontMetrics().horizontalAdvance('0') * 33);
  return card;
}

}  // namespace quantscope::ui
