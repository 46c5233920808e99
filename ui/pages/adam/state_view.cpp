#include "ui/pages/adam/state_view.h"

#include <QSplitter>

#include "engine/core/error.h"
#include "ui/charts/chart_group.h"
#include "ui/pages/adam/adam_figures.h"
#include "ui/state/engine_call.h"
#include "ui/widgets/number_control.h"
#include "ui/widgets/table_panel.h"

namespace quantscope::ui {

StateView::StateView(Services& services, const OptimizerChoice& choice)
    : View("state", "adam state"),
      services_(services),
      choice_(choice),
      slot_(services.jobs),
      picture_slot_(services.jobs),
      epsilon_(settings()->add(
          new NumberControl("ε", "Of the update m/(√v + ε)", QString::number(AdamSettings().epsilon)))),
      title_(make_label({}, "title")),
      moments_(new ChartGroup(services.exporter, moment_chart_names(), 1, ChartGroup::Axes::apart)),
      table_(new TablePanel(services, make_label("Each tensor", "title"), "State table")) {
  finding()->setProperty("role", "");
  title_->setMinimumWidth(1);
  body()->addWidget(
      make_splitter(Qt::Vertical,
                    {{make_card(title_, moments_->make_menu_button(), moments_), 64}, {table_, 36}}),
      1);
  table_->colour_rows_by("optimizer", optimizer_colour);
  choice.bind(bound());
  bound().add("--eps", epsilon_);

  connect(epsilon_, &NumberControl::edited, this, &StateView::invalidate);
  for (const auto change :
       {&Workspace::source_changed, &Workspace::rules_changed, &Workspace::backend_changed})
    connect(&services.workspace, change, this, &StateView::invalidate);
  connect(&services.workspace, &Workspace::tensor_changed, this, [this] {
    if (isVisible()) show_selected_pair();
  });
  connect(table_, &TablePanel::row_activated, this,
          [this](std::size_t row) { show_pair(row / result_->optimizers.size()); });
}

void StateView::clear(const QString& placeholder) {
  slot_.clear();
  picture_slot_.clear();
  result_.reset();
  finding()->clear();
  title_->clear();
  set_summary({});
  moments_->show_placeholder(placeholder);
  table_->show_table({});
}

void StateView::refresh() {
  const auto& source = services_.workspace.source();
  clear(" ");
  if (source && std::ranges::count(mark_optimizer_state(source->catalog()), true) > 0) {
    attempt([this] { start(); });
    return;
  }
  set_failure(std::nullopt);
  clear(
      "This source holds no optimizer state.\nOpen a checkpoint with tensors named NAME.exp_avg and "
      "NAME.exp_avg_sq.");
}

void StateView::start() {
  const Workspace& workspace = services_.workspace;
  StateOptions options{
      choice_.optimizers(), epsilon_->value(), {workspace.rules().include, workspace.rules().exclude}};
  std::erase_if(options.optimizers, std::mem_fn(&Optimizer::is_baseline));
  if (options.optimizers.empty()) throw Error("Choose at least one 8-bit optimizer.");
  CommandArguments command = {"adam", "state", workspace.source_spec()};
  add_optimizer_options(command, options.optimizers);
  add_number(command, "--eps", options.epsilon, AdamSettings().epsilon);
  add_selection_options(command, options.rules);
  add_backend_option(command, workspace);
  moments_->show_placeholder("Measuring…");
  const auto work = [=, this, source = workspace.source(),
                     backend = workspace.backend()](const JobContext& job) -> Delivery {
    EngineCall call(backend, {}, job.control);
    const StateResult result = analyze_state(source, options, call.execution());
    return [this, result, command, summary = call.summary(qt_text(counted(result.pairs.size(), "pair")))] {
      result_ = result;
      set_summary(summary);
      finding()->setText(qt_text(join(state_findings(result), "\n")));
      table_->show_table({state_table(result), "adam-state", command});
      const auto harm = [](const PairResult& pair) { return pair.sums.back().update_error(); };
      show_pair(
          static_cast<std::size_t>(std::ranges::max_element(result.pairs, {}, harm) - result.pairs.begin()));
    };
  };
  slot_.run({work, [this](const JobFailure& failure) {
               moments_->show_placeholder(" ");
               set_failure(failure);
             }});
}

void StateView::show_selected_pair() {
  const std::optional<std::size_t> tensor = services_.workspace.tensor();
  if (!result_ || result_->source != services_.workspace.source()) return;
  for (std::size_t i = 0; i < result_->pairs.size(); ++i) {
    if (result_->pairs[i].pair.m == tensor || result_->pairs[i].pair.v == tensor) show_pair(i);
  }
}

void StateView::show_pair(std::size_t index) {
  const auto work = [this, source = result_->source, pair = result_->pairs[index].pair,
                     optimizers = result_->optimizers](const JobContext& job) -> Delivery {
    EngineCall call("cpu", {}, job.control);
    return [this, source, pair, picture = picture_of_pair(*source, pair, optimizers, call.execution())] {
      title_->setText(name_text(pair.name));
      moments_->set_caption(source_title(source->catalog().label) + " · " + name_text(pair.name),
                            "adam-state");
      moments_->show_data(moment_charts(picture), false);
    };
  };
  picture_slot_.run({work, [this](const JobFailure& failure) { set_failure(failure); }});
}

}  // namespace quantscope::ui
