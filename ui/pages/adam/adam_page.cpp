#include "ui/pages/adam/adam_page.h"

#include "ui/pages/adam/adam_view.h"
#include "ui/pages/adam/state_view.h"

namespace quantscope::ui {

Page* make_adam_page(Services& services) {
  auto* choice = new OptimizerChoice;
  auto* page = new TabbedPage("adam", nullptr, choice);
  page->add_view(new AdamView(services, *choice), "Compare");
  page->add_view(new StateView(services, *choice), "Saved state");
  QObject::connect(choice, &OptimizerChoice::edited, page, &TabbedPage::settings_changed);
  return page;
}

}  // namespace quantscope::ui
