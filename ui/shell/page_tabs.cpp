#include "ui/shell/page_tabs.h"

#include <QTabBar>

#include "ui/models/qt_text.h"
#include "ui/pages/adam/adam_page.h"
#include "ui/pages/benchmark/benchmark_page.h"
#include "ui/pages/formats/formats_page.h"
#include "ui/pages/gradients/gradients_page.h"
#include "ui/pages/memory/memory_page.h"
#include "ui/pages/model/model_page.h"
#include "ui/pages/plan/plan_page.h"
#include "ui/pages/quality/activations_view.h"
#include "ui/pages/quality/quality_view.h"
#include "ui/pages/results/results_page.h"
#include "ui/pages/tensor/tensor_page.h"
#include "ui/pages/watch/watch_view.h"
#include "ui/widgets/table_panel.h"

namespace quantscope::ui {

PageTabs::PageTabs(Services& services) : services_(services) {
  auto* model = new ModelPage(services);
  auto* tensor = new TensorPage(services);
  auto* formats = new FormatsPage(services);
  auto* plan = new PlanPage(services);
  add_page(model, "Model");
  add_page(tensor, "Tensor");
  add_page(formats, "Formats");
  add_page(plan, "Plan");
  const auto add_lone_view = [this](View* view, const QString& title) {
    auto* page = new TabbedPage(title.toLower(), nullptr, nullptr);
    page->add_view(view, title);
    add_page(page, title);
  };
  const auto add_run_page = [&](ModelRunView* view, const QString& title) {
    add_lone_view(view, title);
    connect(view, &ModelRunView::tensor_opened, this, [this] { show_page("tensor"); });
  };
  add_run_page(new QualityView(services), "Quality");
  add_run_page(new ActivationsView(services), "Activations");
  const int source_pages = count();
  add_page(make_gradients_page(services), "Gradients");
  add_page(make_adam_page(services), "Adam");
  auto* watch = new WatchView(services);
  add_lone_view(watch, "Watch");
  auto* memory = new MemoryPage(services);
  add_page(memory, "Memory");
  add_lone_view(new BenchmarkPage(services), "Benchmark");
  for (int i = 0; i < count(); ++i)
    std::ranges::copy(static_cast<Page*>(widget(i))->views(), std::back_inserter(views_));
  for (Page* view : views_) {
    connect(view, &Page::result_made, this, [this, view](bool is_abridged) {
      SavedResult saved = new_result(view->result());
      saved.is_kept = view->has_runs();
      saved.is_abridged = is_abridged;
      services_.results.record(std::move(saved));
    });
  }
  auto* results = new ResultsPage(services);
  add_page(results, "Results");
  tabBar()->setObjectName("pages");
  tabBar()->setAccessibleName("Pages");

  connect(model, &ModelPage::tensor_opened, this, &PageTabs::show_selection);
  connect(model, &ModelPage::quality_asked_for, this, [this] { show_page("quality"); });
  connect(plan, &PlanPage::tensor_opened, this, &PageTabs::show_selection);
  connect(memory, &MemoryPage::plan_asked_for, this, [this, plan](Count bytes) {
    plan->plan_within(bytes);
    setCurrentWidget(plan);
  });
  connect(tensor, &TensorPage::remedy_asked_for, this, [this, formats] {
    formats->survey_selected_tensor();
    setCurrentWidget(formats);
  });
  connect(&services.workspace, &Workspace::log_asked_for, this, [this, watch](const std::string& path) {
    if (!services_.workspace.source()) services_.workspace.open(SourceSpec().text);
    watch->follow_log(path);
    show_page("watch");
  });
  connect(results, &ResultsPage::report_asked_for, this, &PageTabs::report_asked_for);
  connect(results, &ResultsPage::run_chosen, this, [this](Count id) {
    const SavedResult* result = services_.results.find(id);
    if (result == nullptr) return;
    find_view(result->page())->show_run(result);
    show_view(result->page());
    services_.results.make_latest(id);
  });
  connect(this, &QTabWidget::currentChanged, this, &PageTabs::summary_changed);
  connect(&services.workspace, &Workspace::source_changed, this, [this, source_pages] {
    const bool is_missing = services_.workspace.lacks_source();
    if (is_missing && currentIndex() < source_pages) show_page("results");
    // A config alone gives these pages nothing to measure.
    const auto& source = services_.workspace.source();
    const QString lack = source ? qt_text(source->catalog().lack_of_weights) : "";
    if (!lack.isEmpty() && currentIndex() < source_pages) show_page("memory");
    for (int i = 0; i < source_pages; ++i) {
      setTabEnabled(i, !is_missing && lack.isEmpty());
      setTabToolTip(i, lack.isEmpty() ? lack : tooltip_text(lack));
    }
  });
}

void PageTabs::add_page(Page* page, const QString& title) {
  addTab(page, title);
  page->setAccessibleName(title);
  connect(page, &Page::reload_requested, &services_.workspace, &Workspace::reload);
  connect(page, &Page::summary_changed, this, &PageTabs::summary_changed);
}

QStringList PageTabs::names() const {
  QStringList found;
  for (int i = 0; i < count(); ++i) found.append(widget(i)->objectName());
  return found;
}

Page& PageTabs::page() const {
  return *static_cast<Page*>(currentWidget());
}

int PageTabs::tab_of(const Page& view) const {
  int tab = 0;
  while (!widget(tab)->isAncestorOf(&view)) ++tab;
  return tab;
}

bool PageTabs::is_offered(const Page& view) const {
  return isTabEnabled(tab_of(view));
}

void PageTabs::show_page(const QString& name) {
  const auto tab = static_cast<int>(names().indexOf(name));
  if (isTabEnabled(tab)) setCurrentIndex(tab);
}

Page* PageTabs::find_view(const std::string& command) const {
  const auto found = std::ranges::find(views_, command, &Page::command);
  return found != views_.end() ? *found : nullptr;
}

void PageTabs::show_view(const std::string& command) {
  const Page* view = find_view(command);
  if (view == nullptr || !is_offered(*view)) return show_page("results");
  static_cast<Page*>(widget(tab_of(*view)))->choose_view(*view);
  setCurrentIndex(tab_of(*view));
}

void PageTabs::show_selection() {
  if (!page().uses_selection()) show_page("tensor");
}

bool PageTabs::is_settled() const {
  return !services_.jobs.is_busy() && page().is_current();
}

}  // namespace quantscope::ui
