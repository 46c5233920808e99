#pragma once

#include "ui/pages/page.h"
#include "ui/state/services.h"

namespace quantscope::ui {

// Makes the Adam page, which shows whether 8-bit optimizer state is safe and how much memory it saves.
Page* make_adam_page(Services& services);

}  // namespace quantscope::ui
