#include "ui/pages/gradients/learning_view.h"

#include <QSplitter>

#include "ui/charts/chart.h"
#include "ui/state/engine_call.h"
#include "ui/widgets/number_control.h"

namespace quantscope::ui {

LearningView::LearningView(Services& services, const EstimatorChoice& choice)
    : View("learning", LearningOptions::kCommand),
      services_(services),
      slot_(services.jobs),
      error_chart_(new Chart(services.exporter, "Error against step")),
      path_chart_(new Chart(services.exporter, "Step against updates")),
      table_(new TablePanel(services, make_label("The descent", "title"), "Descent table")) {
  QSplitter* figures = make_splitter(
      Qt::Horizontal,
      {{make_card(make_label("Error against step", "title"), error_chart_->make_menu_button(), error_chart_),
        58},
       {make_card(make_label("The path", "title"), path_chart_->make_menu_button(), path_chart_), 42}});
  body()->addWidget(make_splitter(Qt::Vertical, {{figures, 64}, {table_, 36}}), 1);
  add_notes();

  bound().describe(options_.fields());
  choice.bind(bound(), options_, [](const PageSettings&) { return learning_estimators(); });
  start_ = add_live_number(options_.settings.step);
  add_live_number(options_.rate);
  add_live_number(options_.steps);
  for (const auto change :
       {&Workspace::source_changed, &Workspace::tensor_changed, &Workspace::backend_changed})
    connect(&services.workspace, change, this, &LearningView::invalidate);
}

void LearningView::refresh() {
  slot_.clear();
  const Workspace& workspace = services_.workspace;
  const std::pair subject(workspace.source(), workspace.tensor());
  if (std::exchange(subject_, subject) != subject || !workspace.tensor())
    clear(workspace.tensor() ? "Measuring…" : "Choose a tensor in the list.");
  if (workspace.tensor()) attempt([this] { start(); });
}

void LearningView::start() {
  const Workspace& workspace = services_.workspace;
  bound().read_options();
  options_.settings.check();
  options_.source = {workspace.source_spec()};
  options_.tensor = workspace.tensor_name();
  options_.engine = workspace.engine();
  const auto show = [this](const SharedResult& made, const QString& summary) {
    set_summary(summary);
    set_result(made);
    start_->show_automatic(made->tables.front().table.number(0, "scale"));
    error_chart_->show_figure(made->figure("error-against-step"));
    path_chart_->show_figure(made->figure("step-path"));
    table_->show_table(*made);
    announce_result();
  };
  slot_.run({command_job(workspace, std::bind_front(run_ste_learn, options_), show),
             [this](const JobFailure& failure) {
               clear(" ");
               set_failure(failure);
             }});
}

void LearningView::clear(const std::string& placeholder) {
  set_result(nullptr);
  error_chart_->show_data({.placeholder = placeholder});
  path_chart_->show_data({.placeholder = " "});
  table_->clear();
}

}  // namespace quantscope::ui
