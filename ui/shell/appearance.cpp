#include "ui/shell/appearance.h"

#include <QAction>
#include <QGuiApplication>
#include <QPalette>
#include <QSettings>

#include "ui/widgets/theme.h"

namespace quantscope::ui {

constexpr const char* kDarkKey = "dark_theme";

bool prefers_dark_theme() {
  return QSettings().value(kDarkKey, QGuiApplication::palette().window().color().lightness() < 128).toBool();
}

QAction* make_theme_action(QObject* parent) {
  auto* action = new QAction("&Dark theme", parent);
  action->setShortcut(QKeySequence("Ctrl+T"));
  action->setCheckable(true);
  action->setChecked(theme().dark);
  QObject::connect(action, &QAction::toggled, [](bool dark) {
    apply_theme(dark);
    QSettings().setValue(kDarkKey, dark);
  });
  return action;
}

}  // namespace quantscope::ui
