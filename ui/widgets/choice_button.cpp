#include "ui/widgets/choice_button.h"

#include <QCheckBox>
#include <QMenu>
#include <QWidgetAction>
#include <algorithm>

#include "ui/models/qt_text.h"

namespace quantscope::ui {

ChoiceButton::ChoiceButton(QString without) : without_(std::move(without)) {
  setProperty("role", "menu");

  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  setMinimumWidth(80);
  setMenu(new QMenu(this));
}

// Check boxes and not plain actions, which would close the menu at every click.
void ChoiceButton::set_choices(const std::vector<std::string>& names,
                               const std::vector<std::string>& chosen) {
  menu()->clear();
  for (const std::string& name : names) {
    auto* box = new QCheckBox(qt_text(name));
    box->setChecked(std::find(chosen.begin(), chosen.end(), name) != chosen.end());
    box->setStyleSheet("QCheckBox { padding: 4px 10px; }");
    connect(box, &QCheckBox::toggled, this, &ChoiceButton::show_chosen);
    connect(box, &QCheckBox::toggled, this, &ChoiceButton::edited);
    auto* action = new QWidgetAction(menu());
    action->setDefaultWidget(box);
    menu()->addAction(action);
  }
  show_chosen();
}

void ChoiceButton::choose(const std::vector<std::string>& chosen) {
  std::vector<std::string> names;
  for (const QCheckBox* box : menu()->findChildren<QCheckBox*>()) names.push_back(box->text().toStdString());
  for (const std::string& name : chosen) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  set_choices(names, chosen);
  Q_EMIT edited();
}

std::vector<std::string> ChoiceButton::chosen() const {
  std::vector<std::string> names;
  for (const QCheckBox* box : menu()->findChildren<QCheckBox*>()) {
    if (box->isChecked()) names.push_back(box->text().toStdString());
  }
  return names;
}

void ChoiceButton::resizeEvent(QResizeEvent* /*event*/) {
  show_chosen();
}

void ChoiceButton::show_chosen() {
  const QString all = chosen().empty() ? without_ : qt_text(join(chosen(), ", "));
  setText(fontMetrics().elidedText(all, Qt::ElideRight, width() - 38));
  setToolTip(all);
}

}  // namespace quantscope::ui
