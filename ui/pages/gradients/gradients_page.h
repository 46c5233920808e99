#pragma once

#include "ui/pages/page.h"

namespace quantscope::ui {

// What gradient does a quantizer hand back, and does it matter?
Page* make_gradients_page(Services& services);

}  // namespace quantscope::ui
