#pragma once

#include "ui/pages/page.h"

namespace quantscope::ui {

// Is 8-bit optimizer state safe, and what does it save?
Page* make_adam_page(Services& services);

}  // namespace quantscope::ui
