#include "ui/widgets/banner.h"

#include <QStyle>

#include "ui/widgets/parts.h"

namespace quantscope::ui {

Banner::Banner(const char* role, const QString& action)
    : label_(make_paragraph()), button_(make_button({}, "quiet")) {
  setProperty("role", role);
  setObjectName(role);
  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins(10, 5, 6, 5);
  layout->addWidget(label_, 1);
  layout->addWidget(button_);
  connect(button_, &QPushButton::clicked, this, &Banner::acted);
  set_action(action);
  hide();
}

QPushButton* Banner::add_button(const QString& text) {
  QPushButton* button = make_button(text, "quiet");
  static_cast<QHBoxLayout*>(layout())->insertWidget(layout()->count() - 1, button);
  return button;
}

void Banner::set_action(const QString& action) {
  button_->setText(action);
  button_->setVisible(!action.isEmpty());
}

void Banner::set_role(const char* role) {
  setProperty("role", role);
  for (QWidget* part : std::initializer_list<QWidget*>{this, label_}) {
    style()->unpolish(part);
    style()->polish(part);
  }
}

void Banner::set_text(const QString& text) {
  label_->setText(text);
  setVisible(!text.isEmpty());
}

QString Banner::text() const {
  return label_->text();
}

}  // namespace quantscope::ui
