#include "ui/widgets/pick_list.h"

#include <QCheckBox>

#include "ui/models/qt_text.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

namespace quantscope::ui {

PickList::PickList(const QString& title, const std::vector<Entry>& entries) {
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins(0, 6, 0, 0);
  column->setSpacing(3);
  column->addWidget(make_label(title, "title"));
  for (const Entry& entry : entries) {
    auto* box = new QCheckBox(qt_text(entry.name));
    box->setObjectName(qt_text(entry.name));
    box->setIcon(series_icon(entry.colour.value_or(boxes_.size())));
    box->setToolTip(tooltip_text(entry.description));
    box->setChecked(entry.picked);
    column->addWidget(box);
    connect(box, &QCheckBox::toggled, this, &PickList::edited);
    boxes_.push_back(box);
  }
}

std::vector<std::string> PickList::picked() const {
  std::vector<std::string> names;
  for (const QCheckBox* box : boxes_) {
    if (box->isChecked()) names.push_back(box->text().toStdString());
  }
  return names;
}

void PickList::pick(const std::vector<std::string>& names) {
  for (QCheckBox* box : boxes_) box->setChecked(std::ranges::count(names, box->text().toStdString()) > 0);
}

}  // namespace quantscope::ui
