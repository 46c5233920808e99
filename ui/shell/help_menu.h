#pragma once

class QMenu;
class QWidget;

namespace quantscope::ui {

QMenu* make_help_menu(QWidget* window);

}  // namespace quantscope::ui
