// Which theme is in force.
#pragma once

class QAction;
class QObject;

namespace quantscope::ui {

// The user's last choice or, before any, what suits the desktop.
bool prefers_dark_theme();
// Switches the theme, and remembers it.
QAction* make_theme_action(QObject* parent);

}  // namespace quantscope::ui
