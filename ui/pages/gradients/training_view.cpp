#include "ui/pages/gradients/training_view.h"

#include <QSplitter>
#include <QTabBar>

#include "ui/charts/chart_group.h"
#include "ui/state/engine_call.h"
#include "ui/widgets/number_control.h"
#include "ui/widgets/table_panel.h"

namespace quantscope::ui {
namespace {

ChartData training_chart(const TrainingResult& result, std::optional<double> TrainingPoint::* metric,
                         const PlotAxis& axis, double factor) {
  ChartData chart{.x = {"Updates", PlotAxis::Scale::whole},
                  .y = axis,
                  .x_range = Span{0, static_cast<double>(result.steps)}};
  for (const std::string& name : result.names()) {
    const std::vector<const TrainingRun*> runs = result.runs_of(name);
    if (runs[0]->estimator == nullptr && metric != &TrainingPoint::loss &&
        metric != &TrainingPoint::test_accuracy)
      continue;
    Series series =
        spread_series(qt_text(name), estimator_colour(name), spread_over_seeds(runs, metric), factor);
    series.dashed = name == kRoundedBaseline;
    if (metric == &TrainingPoint::loss && name != kRoundedBaseline) mark_divergence(chart, series, runs);
    chart.series.push_back(std::move(series));
  }
  return chart;
}

}  // namespace

TrainingView::TrainingView(Services& services, const EstimatorChoice& choice)
    : RunView("training", "ste train", services.jobs),
      services_(services),
      choice_(choice),
      steps_(add_setting(new NumberControl("Updates", "Batches of 64 images", "1500"))),
      seeds_(add_setting(new NumberControl("Seeds", "Runs of each estimator. The bands span them.", "3"))),
      rate_(add_setting(new NumberControl("Rate", "Adam's learning rate", "0.001"))),
      charts_(new ChartGroup(services.exporter, {"Loss", "Test accuracy", "Dead share", "Flip rate"}, 2)),
      rows_(make_tabs("Rows of the table", {"At the end", "Along the way"})),
      table_(new TablePanel(services, rows_, "Training table")) {
  add_run_button();
  table_->colour_rows_by("estimator", estimator_colour);
  QWidget* card = make_card(make_label("A 64-128-10 network on handwritten digits", "title"),
                            charts_->make_menu_button(), charts_);
  body()->addWidget(make_splitter(Qt::Vertical, {{card, 68}, {table_, 32}}), 1);
  QLabel* credit = make_paragraph("fine");
  credit->setObjectName("notes");
  credit->setText(kDigitsCredit);
  body()->addWidget(credit);
  choice.bind(bound());
  bound().add("--steps", steps_);
  bound().add("--seeds", seeds_).by_default({"1"});
  bound().add("--lr", rate_);
  bind_summary(bound(), rows_);

  connect(rows_, &QTabBar::currentChanged, this, &TrainingView::show_result);
  connect(&services.workspace, &Workspace::backend_changed, this, &TrainingView::settings_changed);
}

RunView::Request TrainingView::request() {
  const TrainingOptions options{.estimators = choice_.estimators(),
                                .settings = choice_.settings(),
                                .steps = steps_->count(),
                                .seeds = seeds_->count(),
                                .rate = rate_->value()};
  AdamSettings{.rate = options.rate}.check();
  CommandArguments command = ste_arguments({"train"}, options.estimators, options.settings);
  add_option(command, "--steps", std::to_string(options.steps));
  add_option(command, "--seeds", std::to_string(options.seeds));
  add_number(command, "--lr", options.rate, TrainingOptions().rate);
  add_backend_option(command, services_.workspace);
  return {command, [=, this, backend = services_.workspace.backend()](const JobContext& job) {
            EngineCall call(backend, {}, job.control);
            const auto delivery = [&](const TrainingResult& so_far, bool is_last) -> Delivery {
              return [this, so_far, is_last, command,
                      summary = call.summary(qt_text(counted(so_far.runs.size() - options.seeds, "run")))] {
                result_ = so_far;
                command_ = command;
                set_summary(summary);
                show_result();
                if (is_last) Q_EMIT run_finished(std::make_shared<const SavedRun>(SavedRun{so_far}));
              };
            };
            TrainingOptions live = options;
            live.on_progress = [&, pacer = Pacer()](const TrainingResult& so_far) mutable {
              if (pacer.is_due()) job.deliver(delivery(so_far, false));
            };
            return delivery(train_digits(live, call.execution()), true);
          }};
}

void TrainingView::draw_saved(const SavedRun* run, const CommandArguments& command) {
  result_ = run != nullptr ? std::optional(std::get<TrainingResult>(run->data)) : std::nullopt;
  command_ = command;
  charts_->chart(0).reset_view();
  show_result();
}

void TrainingView::show_result() {
  if (!result_) {
    finding()->clear();
    charts_->show_placeholder(" ");
    return table_->show_table({});
  }
  const TrainingResult& result = *result_;
  finding()->setText(qt_text(training_finding(result)));
  charts_->set_caption(
      QString("Handwritten digits (Alpaydin and Kaynak, CC BY 4.0) · %1-bit weights").arg(result.bits),
      "training");
  charts_->show_data(
      {training_chart(result, &TrainingPoint::loss, {"Training loss", PlotAxis::Scale::log10}, 1),
       training_chart(result, &TrainingPoint::test_accuracy, {"Test accuracy, %"}, 100),
       training_chart(result, &TrainingPoint::dead_share, {"Dead weights, %"}, 100),
       training_chart(result, &TrainingPoint::flip_rate, {"Flipped codes, %"}, 100)},
      true);
  const bool is_summary = rows_->currentIndex() == 0;
  TablePanel::Content content{.table = is_summary ? training_summary_table(result) : training_table(result),
                              .file_stem = is_summary ? "training-summary" : "training",
                              .command = command_,
                              .is_partial = result.steps_done < result.steps};
  if (is_summary) content.command.emplace_back("--summary");
  table_->show_table(std::move(content));
}

}  // namespace quantscope::ui
