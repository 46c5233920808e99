#include "ui/pages/gradients/gradients_page.h"

#include "ui/pages/gradients/curves_view.h"
#include "ui/pages/gradients/learning_view.h"
#include "ui/pages/gradients/probe_view.h"
#include "ui/pages/gradients/training_view.h"

namespace quantscope::ui {

Page* make_gradients_page(Services& services) {
  auto* choice = new EstimatorChoice;
  auto* page = new TabbedPage("gradients", choice->numbers(), choice->list(), choice->formulas());
  choice->setParent(page);
  page->add_view(new CurvesView(services, *choice), "Curves");
  page->add_view(new ProbeView(services, *choice), "Probe");
  page->add_view(new LearningView(services, *choice), "Learn the step");
  page->add_view(new TrainingView(services, *choice), "Train");
  QObject::connect(choice, &EstimatorChoice::edited, page, &TabbedPage::settings_changed);
  return page;
}

}  // namespace quantscope::ui
