#include "ui/pages/gradients/learning_view.h"

#include <QSplitter>

#include "ui/charts/chart.h"
#include "ui/state/engine_call.h"
#include "ui/widgets/number_control.h"
#include "ui/widgets/table_panel.h"

namespace quantscope::ui {
namespace {

ChartData error_against_step(const TensorLearning& learning) {
  const bool reaches_zero = learning.best.mse <= 0;
  ChartData chart{
      .x = {"Step size", PlotAxis::Scale::log10},
      .y = {"Mean squared error", reaches_zero ? PlotAxis::Scale::linear : PlotAxis::Scale::log10},
      .x_range = Span{std::log10(learning.curve_range.low), std::log10(learning.curve_range.high)}};
  Series& curve = chart.series.emplace_back(Series{.name = "Error"});
  for (const StepError& point : learning.curve) curve.points.emplace_back(point.step, point.mse);
  for (const StepPath& path : learning.paths) {
    Series dots{.name = qt_text(path.estimator->name),
                .kind = Series::Kind::dots,
                .colour = place_in_registry(*path.estimator)};
    for (const StepError& point : path.points) dots.points.emplace_back(point.step, point.mse);
    std::ranges::sort(dots.points, {}, &QPointF::x);
    // Those that move go on top of those that stay.
    chart.series.insert(path.estimator->learns_step() ? chart.series.end() : chart.series.begin() + 1,
                        std::move(dots));
  }
  const StepError& start = learning.paths.front().points.front();
  chart.annotations = {
      {{start.step, start.mse}, "start", 56},
      {{learning.best.step, learning.best.mse}, "minimum at " + number_text(learning.best.step)}};
  return chart;
}

ChartData step_against_update(const TensorLearning& learning) {
  ChartData chart{.x = {"Updates", PlotAxis::Scale::whole}, .y = {"Step size"}};
  Series best{.name = "Best", .dashed = true};
  for (const StepPath& path : learning.paths) {
    Series& line = chart.series.emplace_back(
        Series{.name = qt_text(path.estimator->name), .colour = place_in_registry(*path.estimator)});
    for (const StepError& point : path.points)
      line.points.emplace_back(static_cast<double>(line.points.size()), point.step);
  }
  for (const QPointF& point : chart.series.front().points)
    best.points.emplace_back(point.x(), learning.best.step);
  chart.series.push_back(std::move(best));
  return chart;
}

}  // namespace

LearningView::LearningView(Services& services, const EstimatorChoice& choice)
    : View("learning", "ste learn"),
      services_(services),
      choice_(choice),
      slot_(services.jobs),
      start_(settings()->add(make_step_control("Start", "2·mean|x|/√Qp"))),
      rate_(settings()->add(new NumberControl(
          "Rate",
          "The learning rate. Left empty, it is 0.2 over the factor of each estimator's step gradient.",
          ""))),
      updates_(settings()->add(new NumberControl("Updates", "How often the step is updated", "100"))),
      error_chart_(new Chart(services.exporter, "Error against step")),
      path_chart_(new Chart(services.exporter, "Step against updates")),
      table_(new TablePanel(services, make_label("The descent", "title"), "Descent table")) {
  QSplitter* figures = make_splitter(
      Qt::Horizontal,
      {{make_card(make_label("Error against step", "title"), error_chart_->make_menu_button(), error_chart_),
        58},
       {make_card(make_label("The path", "title"), path_chart_->make_menu_button(), path_chart_), 42}});
  body()->addWidget(make_splitter(Qt::Vertical, {{figures, 64}, {table_, 36}}), 1);
  choice.bind(bound(), learning_estimators());
  bound().add("--scale", start_);
  bound().add("--lr", rate_);
  bound().add("--steps", updates_);

  for (NumberControl* control : {start_, rate_, updates_})
    connect(control, &NumberControl::edited, this, &LearningView::invalidate);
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
  LearningOptions options{.estimators = choice_.estimators(),
                          .settings = choice_.settings(start_),
                          .steps = updates_->count(),
                          .rate = rate_->optional_value(),
                          .tensor = workspace.tensor(),
                          .wants_curve = true};
  options.settings.delta = SteSettings().delta;  // it does not touch the step
  const TensorInfo& tensor = workspace.source()->catalog().tensors[*options.tensor];
  CommandArguments command =
      ste_arguments({"learn", workspace.source_spec()}, options.estimators, options.settings);
  add_option(command, "--tensor", tensor.name);
  add_option(command, "--steps", std::to_string(options.steps));
  add_number(command, "--lr", options.rate);
  add_backend_option(command, workspace);
  const auto work = [=, this, source = workspace.source(), backend = workspace.backend(),
                     values = tensor.elements](const JobContext& job) -> Delivery {
    EngineCall call(backend, {}, job.control);
    const LearningResult result = learn_steps(source, options, call.execution());
    return [this, result, command, summary = call.summary(values)] {
      set_summary(summary);
      show_result(result, command);
    };
  };
  slot_.run({work, [this](const JobFailure& failure) {
               clear(" ");
               set_failure(failure);
             }});
}

void LearningView::show_result(const LearningResult& result, const CommandArguments& command) {
  const TensorLearning& learning = result.tensors.front();
  finding()->setText(qt_text(learning_finding(result)));
  start_->show_automatic(learning.paths.front().points.front().step);
  const QString caption = source_title(result.source->catalog().label) + " · " +
                          name_text(learning.info->name) + QString(" · %1 bits").arg(result.bits);
  error_chart_->set_caption(caption, "error-against-step");
  path_chart_->set_caption(caption, "step-path");
  error_chart_->show_data(error_against_step(learning));
  path_chart_->show_data(step_against_update(learning));
  table_->show_table({learning_table(result), "step-learning", command});
}

void LearningView::clear(const QString& placeholder) {
  finding()->clear();
  error_chart_->show_data({.placeholder = placeholder});
  path_chart_->show_data({.placeholder = " "});
  table_->show_table({});
}

}  // namespace quantscope::ui
