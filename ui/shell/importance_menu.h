#pragma once

#include <QMenu>

#include "ui/state/workspace.h"

namespace quantscope::ui {

QMenu* make_importance_menu(QWidget* window, Workspace& workspace);

}  // namespace quantscope::ui
