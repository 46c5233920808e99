#include "ui/pages/gradients/training_view.h"

#include <QSplitter>
#include <QTabBar>

#include "engine/analyses/gradients/ste_figures.h"
#include "ui/charts/chart_group.h"

namespace quantscope::ui {

TrainingView::TrainingView(Services& services, const EstimatorChoice& choice)
    : RunView("training", TrainingOptions::kCommand, services),
      charts_(new ChartGroup(services.exporter,
                             {{"training-loss", "Loss"},
                              {"training-test-accuracy", "Test accuracy"},
                              {"training-dead-share", "Dead share"},
                              {"training-flip-rate", "Flip rate"}},
                             2)),
      rows_(make_tabs("Rows of the table", {"At the end", "Along the way"})),
      table_(new TablePanel(services, rows_, "Training table")) {
  table_->colour_rows_by("estimator", estimator_colour);
  QWidget* card = make_card(make_label("A 64-128-10 network on handwritten digits", "title"),
                            charts_->make_menu_button(), charts_);
  body()->addWidget(make_splitter(Qt::Vertical, {{card, 68}, {table_, 32}}), 1);
  add_notes();

  bound().describe(options_.fields());
  options_.seeds = 3;
  choice.bind(bound(), options_);
  add_setting(bound().add_number(options_.steps));
  add_setting(bound().add_number(options_.seeds));
  add_setting(bound().add_number(options_.rate));
  add_run_button();
  bound().add(field(options_.summary), rows_, {"on", "off"});
  connect(rows_, &QTabBar::currentChanged, this, [this] { draw(false); });
  connect(&services.workspace, &Workspace::backend_changed, this, &TrainingView::settings_changed);
}

RunView::Request TrainingView::request() {
  bound().read_options();
  options_.settings.check();
  AdamSettings{.rate = options_.rate}.check();
  options_.engine = services().workspace.engine();
  return {invocation_of(options_),
          std::bind_front(run_ste_train, options_),
          nullptr,
          options_.engine.backend,
          {0}};
}

void TrainingView::draw(bool is_new_run) {
  if (is_new_run) charts_->chart(0).reset_view();
  if (!result()) {
    charts_->show_placeholder(" ");
    return table_->clear();
  }
  charts_->show_figures(result()->figures, true);
  table_->show_table(*result(), rows_->currentIndex() == 0 ? "training-summary" : "training");
}

}  // namespace quantscope::ui
