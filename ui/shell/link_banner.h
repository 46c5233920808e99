// Says that a saved input has moved or changed, and offers to relink it.
#pragma once

#include "ui/state/workspace.h"
#include "ui/widgets/banner.h"

namespace quantscope::ui {

Banner* make_link_banner(Workspace& workspace);

}  // namespace quantscope::ui
