#pragma once

#include "ui/pages/page.h"
#include "ui/state/services.h"

namespace quantscope::ui {

// Makes the Gradients page, which shows the gradient of each estimator and its effect on training.
Page* make_gradients_page(Services& services);

}  // namespace quantscope::ui
