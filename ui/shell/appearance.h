// Which theme is in force.
#pragma once

class QAction;
class QObject;

namespace quantscope::ui {

// Returns the user's last choice of theme. Before any choice, it follows the desktop.
bool prefers_dark_theme();
// Switches the theme, and remembers it.
QAction* make_theme_action(QObject* parent);

}  // namespace quantscope::ui
