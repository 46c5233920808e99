#include "ui/widgets/banner.h"

#include "ui/widgets/parts.h"

namespace quantscope::ui {

Banner::Banner(const char* role, const QString& action) : label_(make_paragraph()) {
  setProperty("role", role);
  setObjectName(role);
  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins(10, 5, 6, 5);
  layout->addWidget(label_, 1);
  if (!action.isEmpty()) {
    QPushButton* button = make_button(action, "quiet");
    connect(button, &QPushButton::clicked, this, &Banner::acted);
    layout->addWidget(button);
  }
  hide();
}

void Banner::set_text(const QString& text) {
  label_->setText(text);
  setVisible(!text.isEmpty());
}

QString Banner::text() const {
  return label_->text();
}

}  // namespace quantscope::ui
