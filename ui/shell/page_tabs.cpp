#include "ui/shell/page_tabs.h"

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
#include "ui/pages/start/start_page.h"
#include "ui/pages/tensor/tensor_page.h"
#include "ui/pages/watch/watch_view.h"
#include "ui/widgets/table_panel.h"

namespace quantscope::ui {
namespace {

// A view that is not listed has none, or chooses its own.
const std::map<std::string, Tools>& tools_by_command() {
  using enum Tool;
  static const Tools kOfWeights = {tree, scores, compare, generate, rules, importance, formats, backend};
  static const std::map<std::string, Tools> all = {
      {"analyze", kOfWeights},
      {"inspect", kOfWeights},
      {"survey", {tree, scores, generate, rules, importance, formats, backend}},
      {"plan", {source_name, rules, importance, formats, backend}},
      {"evaluate", {source_name, compare, rules, formats, backend}},
      {"activations", {source_name, backend}},
      {"ste curve", {tree, generate, backend}},
      {"ste probe", {tree, generate, rules, backend}},
      {"ste learn", {tree, generate, backend}},
      {"ste train", {source_name, backend}},
      {"adam state", {tree, rules, backend}},
      {"memory", {source_name, rules, formats}},
      {"bench", {formats}}};
  return all;
}

Page* page_around(View* view, const QString& name) {
  auto* page = new TabbedPage(name, nullptr, nullptr);
  page->add_view(view, name.front().toUpper() + name.mid(1));
  return page;
}

}  // namespace

PageTabs::PageTabs(Services& services) : services_(services), start_(new StartPage(services)) {
  auto* model = new ModelPage(services);
  auto* tensor = new TensorPage(services);
  auto* formats = new FormatsPage(services);
  auto* plan = new PlanPage(services);
  auto* quality = new QualityView(services);
  auto* activations = new ActivationsView(services);
  auto* watch = new WatchView(services);
  auto* memory = new MemoryPage(services);
  source_pages_ = {
      model, tensor, formats, plan, page_around(quality, "quality"), page_around(activations, "activations")};
  add_pages("Start", {start_});
  add_pages("Where is the error?", {model, tensor, formats});
  add_pages("What do I ship?", {source_pages_.begin() + 3, source_pages_.end()});
  add_pages("How do I train?",
            {make_gradients_page(services), make_adam_page(services), page_around(watch, "watch"), memory});
  add_pages("How fast is it?", {page_around(new BenchmarkPage(services), "benchmark")});
  for (int i = 1; i < count(); ++i)
    std::ranges::copy(static_cast<Page*>(widget(i))->views(), std::back_inserter(views_));
  for (Page* view : views_) {
    if (tools_by_command().contains(view->command())) view->set_tools(tools_by_command().at(view->command()));
    connect(view, &Page::result_made, this, [this, view](bool is_abridged) {
      SavedResult saved = new_result(view->result());
      saved.is_kept = view->has_runs();
      saved.is_abridged = is_abridged;
      services_.results.record(std::move(saved));
    });
  }
  auto* results = new ResultsPage(services);
  add_pages("Results", {results});
  setCurrentWidget(model);

  connect(start_, &StartPage::step_chosen, this, &PageTabs::take_step);
  for (const ModelRunView* view : std::array<ModelRunView*, 2>{quality, activations})
    connect(view, &ModelRunView::tensor_opened, this, [this] { show_page("tensor"); });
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
  for (const auto change : {&PageTabs::summary_changed, &PageTabs::tools_changed})
    connect(this, &QStackedWidget::currentChanged, this, change);
  connect(&services.workspace, &Workspace::source_changed, this, &PageTabs::follow_source);
}

void PageTabs::add_pages(const QString& question, const std::vector<Page*>& pages) {
  for (Page* page : pages) {
    addWidget(page);
    questions_.append(question);
    page->setAccessibleName(page->objectName().front().toUpper() + page->objectName().mid(1));
    connect(page, &Page::reload_requested, &services_.workspace, &Workspace::reload);
    connect(page, &Page::summary_changed, this, &PageTabs::summary_changed);
    connect(page, &Page::tools_changed, this, &PageTabs::tools_changed);
  }
}

void PageTabs::follow_source() {
  const Workspace& workspace = services_.workspace;
  // A config alone gives these pages nothing to measure.
  obstacle_ = workspace.lacks_source() ? "The workspace's source is missing."
              : workspace.source()     ? qt_text(workspace.source()->catalog().lack_of_weights)
                                       : "";
  if (!obstacle_.isEmpty() && std::ranges::count(source_pages_, &page()) > 0)
    show_page(workspace.lacks_source() ? "results" : "memory");
  for (Page* each : source_pages_) each->setEnabled(obstacle_.isEmpty());
  start_->offer_steps([this](const std::string& command) {
    const Page* view = find_view(command);
    return view == nullptr || is_offered(*view);
  });
  Q_EMIT offers_changed();
}

void PageTabs::take_step(const std::string& command) {
  if (command == "report") return Q_EMIT report_asked_for();
  find_view(command)->prepare_for_start();
  show_view(command);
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
  return widget(tab_of(view))->isEnabled();
}

void PageTabs::show_page(const QString& name) {
  const auto tab = static_cast<int>(names().indexOf(name));
  if (tab >= 0 && widget(tab)->isEnabled()) setCurrentIndex(tab);
}

Page* PageTabs::find_view(const std::string& command) const {
  const auto found = std::ranges::find(views_, command, &Page::command);
  return found != views_.end() ? *found : nullptr;
}

void PageTabs::show_view(const std::string& command) {
  if (command == StartPage::kCommand) return setCurrentWidget(start_);
  const Page* view = find_view(command);
  if (view == nullptr || !is_offered(*view)) return show_page("results");
  static_cast<Page*>(widget(tab_of(*view)))->choose_view(*view);
  setCurrentIndex(tab_of(*view));
}

void PageTabs::show_selection() {
  if (!page().uses_selection() || !page().shown_view().tools().contains(Tool::tree)) show_page("tensor");
}

bool PageTabs::is_settled() const {
  return !services_.jobs.is_busy() && page().is_current();
}

}  // namespace quantscope::ui
