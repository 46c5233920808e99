#pragma once

#include <QComboBox>

#include "ui/state/workspace.h"

namespace quantscope::ui {

// Shows and sets the workspace's current format.
QComboBox* make_format_picker(Workspace& workspace);

}  // namespace quantscope::ui
