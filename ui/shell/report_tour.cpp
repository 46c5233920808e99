#include "ui/shell/report_tour.h"

#include <QFileInfo>

#include "ui/charts/plot.h"
#include "ui/models/qt_text.h"
#include "ui/state/result_text.h"

namespace quantscope::ui {

ReportTour::ReportTour(Services& services, PageTabs& pages, Document& document, QString folder)
    : QProgressDialog("Waiting for the work that is under way…", "Cancel", 0, 0, pages.window()),
      services_(services),
      pages_(pages),
      document_(document),
      folder_(std::move(folder)),
      steps_{[this] { plan(); }},
      watch_(pages) {
  setWindowTitle("Export report");
  setWindowModality(Qt::WindowModal);
  setMinimumWidth(360);
  connect(this, &QProgressDialog::canceled, this, [this] { end(false); });
  connect(this, &QDialog::rejected, this, [this] { end(false); });
  connect(&watch_, &SettleWatch::settled, this, &ReportTour::take_step);
  show();
}

void ReportTour::take_step() {
  if (steps_.empty()) return end(true);
  const Step step = std::move(steps_.front());
  steps_.pop_front();
  step();
}

void ReportTour::plan() {
  const SavedWorkspace& before = before_.emplace(document_.gather());
  const QString& path = document_.path();
  report_.title = (path.isEmpty() ? "" : QFileInfo(path).completeBaseName() + " · ") +
                  source_title(services_.workspace.source_spec());

  for (Page* view : pages_.views()) {
    std::optional<SavedResult> latest;
    bool has_results = view == pages_.views().front();
    for (const SavedResult& result : before.results) {
      has_results = has_results || result.page == view->command();
      if (result.page == view->command() && !result.is_kept) latest = result;
    }
    if (has_results && !view->has_runs()) steps_.emplace_back([=, this] { visit(*view, latest); });
    for (const SavedResult& result : before.results) {
      if (result.page != view->command()) continue;
      if (result.run) steps_.emplace_back([=, this] { visit(*view, result); });
      if (!result.run && result.is_kept) steps_.emplace_back([=, this] { add_saved(result); });
    }
  }
  for (const SavedResult& result : before.results) {
    if (pages_.find_view(result.page) == nullptr) steps_.emplace_back([=, this] { add_saved(result); });
  }
}

void ReportTour::visit(Page& view, const std::optional<SavedResult>& saved) {
  setLabelText("Gathering " + pages_.title_of(view.command()) + "…");
  const bool is_run = saved && saved->run;
  if (is_run) view.show_run(&*saved);
  pages_.show_view(view.command());
  steps_.emplace_front([=, this, &view] {
    shown_ = view.isVisible() && view.error().isEmpty() ? view.result() : std::nullopt;
    if (shown_) shown_->inputs = links_used_by(shown_->tables.front().command, services_.workspace.links());
    if (!shown_ ||
        (!is_run && services_.workspace.lacks_source() && !shown_->inputs[kSourceLink].spec.empty())) {
      shown_.reset();
      if (!view.error().isEmpty())
        report_.sections.push_back(
            {pages_.title_of(view.command()), {}, {"This page has no result now. " + view.error()}});
      if (saved) add_saved(*saved);
      return;
    }
    const SavedResult& described = is_run ? *saved : *shown_;
    report_.sections.push_back(
        {pages_.title_of(view.command()), origin_of(described), {}, notes_of(described)});
    collect(view);
    go_through_tabs(view);
  });
}

void ReportTour::go_through_tabs(Page& view) {
  std::vector<Step> steps;
  for (const Binding& binding : view.bindings().all()) {
    if (!binding.alternatives) continue;
    const Words shown = binding.get();
    for (const std::string& other : binding.alternatives()) {
      if (Words{other} == shown) continue;
      steps.emplace_back([&binding, other] { binding.set({other}); });
      steps.emplace_back([this, &view] { collect(view); });
    }
    steps.emplace_back([&binding, shown] { binding.set(shown); });
  }
  steps_.insert(steps_.begin(), steps.begin(), steps.end());
}

void ReportTour::collect(const Page& view) {
  ReportSection& section = report_.sections.back();
  const std::optional<SavedResult> result = view.result();
  if (!result) return;
  if (!section.findings.contains(qt_text(result->finding))) section.findings.append(qt_text(result->finding));
  for (const SavedTable& table : result->tables) {
    if (std::ranges::count(section.tables, table.command, &SavedTable::command) == 0)
      section.tables.push_back(table);
  }
  for (Plot* plot : view.findChildren<Plot*>()) {
    const auto is_this = [&](const SavedFigure& figure) {
      return figure.file_stem == plot->file_stem() && figure.description == plot->description();
    };
    if (plot->isVisible() && plot->has_figure() && std::ranges::none_of(section.figures, is_this))
      section.figures.push_back({plot->file_stem(), plot->description(), svg_of(*plot)});
  }
}

QString ReportTour::notes_of(const SavedResult& result) const {
  return (caveat_of(result, services_.workspace.links()) + ' ' + qt_text(result.notes)).trimmed();
}

void ReportTour::add_saved(const SavedResult& result) {
  if (shown_ && have_same_content(*shown_, result)) return;
  report_.sections.push_back({pages_.title_of(result.page) + ", as saved",
                              origin_of(result),
                              {qt_text(result.finding)},
                              notes_of(result),
                              {},
                              result.tables});
}

void ReportTour::end(bool writes) {
  if (!watch_.isActive()) return;
  watch_.stop();
  if (before_) {
    document_.set_pages(before_->settings);
    pages_.show_view(before_->page);
  }
  if (writes) {
    services_.exporter.write(
        folder_, {},
        [report = std::move(report_)](const auto& path, const Paths&, const JobControl& control) {
          return "Saved " + qt_text(write_report(report, path, control.stop).string());
        });
  }
  hide();
  deleteLater();
}

}  // namespace quantscope::ui
