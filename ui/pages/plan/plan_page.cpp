#include "ui/pages/plan/plan_page.h"

#include <QGraphicsOpacityEffect>
#include <QSplitter>

#include "engine/analyses/files_behind.h"
#include "engine/analyses/plan/plan_figures.h"
#include "engine/analyses/plan/plan_report.h"
#include "ui/charts/heat_map_view.h"
#include "ui/charts/trade_off_chart.h"
#include "ui/pages/plan/plan_exports.h"
#include "ui/state/engine_call.h"
#include "ui/widgets/table_panel.h"

namespace quantscope::ui {

// All that the page shows, prepared by a job. A new budget reuses the planner.
struct PlanPage::View {
  std::shared_ptr<const ErrorGrid> grid;
  PlanOptions options;
  std::shared_ptr<const Planner> planner;
  std::shared_ptr<const Plan> plan;
  SharedResult result;

  void prepare(const View* earlier) {
    // Two requests pose the same problem when only their budgets differ.
    const auto problem_of = [](PlanOptions asked) {
      asked.bits.reset();
      asked.size.reset();
      return invocation_of(asked);
    };
    const bool is_same_problem =
        earlier != nullptr && earlier->grid == grid && problem_of(earlier->options) == problem_of(options);
    planner = is_same_problem ? earlier->planner
                              : std::make_shared<const Planner>(*grid, options.settings(grid->source));
    plan = std::make_shared<const Plan>(planner->solve(options.budget(*planner)));
    Result made = plan_result(*plan, options);
    made.figures = plan_figures(
        *planner, plan,
        earlier != nullptr ? std::get_if<HeatMap>(&earlier->result->figure("plan-map").plot) : nullptr);
    made.inputs = files_behind(plan->source->catalog(), grid->formats, grid->importance.get());
    if (options.method.calibration.text) made.inputs.push_back(*options.method.calibration.text);
    result = std::make_shared<const Result>(std::move(made));
  }
};

PlanPage::PlanPage(Services& services)
    : Page("plan", PlanOptions::kCommand),
      services_(services),
      measuring_(services.jobs),
      planning_(services.jobs),
      exports_(new PlanExports(services)),
      chart_(new TradeOffChart(services.exporter, "Plan chart")),
      map_(new HeatMapView(services.exporter, "Plan map")),
      fading_(new QGraphicsOpacityEffect(this)),
      table_(new TablePanel(services, make_label("Every tensor", "title"), "Plan table")) {
  bound().describe(options_.fields());
  controls_ = new PlanControls(services.workspace, bound(), options_);
  lay_out();
  exports_->bind(bound());
  const Workspace* workspace = &services.workspace;
  connect(workspace, &Workspace::model_replaced, this,
          [this, workspace] { controls_->reset_for(workspace->source()->catalog()); });
  connect(workspace, &Workspace::source_changed, this, [this] {
    view_.reset();
    chart_->show_data({});
    map_->show_data({});
    table_->clear();
    set_result(nullptr);
    retry();
  });
  connect(workspace, &Workspace::importance_changed, this, &PlanPage::retry);
  for (const auto change :
       {&Workspace::formats_changed, &Workspace::rules_changed, &Workspace::backend_changed})
    connect(workspace, change, this, &PlanPage::invalidate);
  connect(controls_, &PlanControls::edited, this, &PlanPage::invalidate);
  connect(controls_, &PlanControls::editing, this, [this] { exports_->offer(nullptr, {}); });
  connect(chart_, &TradeOffChart::point_clicked, controls_, &PlanControls::set_size);
  connect(table_, &TablePanel::row_activated, this,
          [this](std::size_t row) { open(view_->plan->tensors[row]); });
  connect(map_, &HeatMapView::cell_clicked, this, [this](Count row, Count column) {
    if (const auto tensor = map_->data().tensors[row * map_->data().columns + column])
      open(*std::ranges::find(view_->plan->tensors, *tensor, &PlannedTensor::index));
  });
}

void PlanPage::lay_out() {
  map_card_ = make_card(make_label("By layer and role", "title"), map_->make_menu_button(), map_);
  Card* curve = make_card(make_label("Cost against size", "title"), chart_->make_menu_button(), chart_);
  QSplitter* figures = make_splitter(Qt::Horizontal, {{curve, 50}, {map_card_, 50}});
  QSplitter* results = make_splitter(Qt::Vertical, {{figures, 64}, {table_, 36}});
  fading_->setOpacity(0.3);
  fading_->setEnabled(false);
  results->setGraphicsEffect(fading_);
  add_warning({});
  body()->addWidget(results, 1);
  add_notes();
  add_side_card({controls_, exports_});
}

void PlanPage::prepare_for_start() {
  controls_->aim_at_runtime();
}

void PlanPage::retry() {
  measuring_.clear();
  planning_.clear();
  measured_ = {};
  grid_.reset();
  exports_->offer(nullptr, {});
  invalidate();
}

void PlanPage::refresh() {
  const Workspace& workspace = services_.workspace;
  if (!workspace.source()) return;
  Request request;
  const bool is_understood = attempt([&] {
    bound().read_options();
    request.options = controls_->completed(options_);
    request.settings = request.options.plain_settings(workspace.source()->catalog());
  });
  if (!is_understood) {
    request_.reset();
    return withdraw("There is no plan for these settings.");
  }
  request_ = request;
  start_measuring(request);
  set_failure(grid_failure_);
  start_planning();
}

void PlanPage::start_measuring(const Request& request) {
  const Workspace& workspace = services_.workspace;
  // The grid depends on the formats, but not on the budget, the ties or which tensors the rules match. Only
  // refining it needs those.
  const PlanOptions& asked = request.options;
  PlanOptions measured = asked;
  if (!asked.refine) {
    measured.formats = OptionValue<std::vector<Format>>::text(request.settings.formats());
    measured.bits.reset();
    measured.size.reset();
    measured.ties.clear();
    // A rule can lift a runtime's limits, which changes its formats.
    std::erase_if(measured.fixed,
                  [&](const PlanRule& rule) { return !asked.runtime || !rule.treatment.format; });
  }
  if (const Invocation command = invocation_of(measured); std::exchange(measured_, command) == command)
    return;
  grid_.reset();
  grid_failure_.reset();
  const auto work = [this, asked, inputs = workspace.shared_inputs()](const JobContext& job) {
    EngineCall call(inputs, job.control);
    const auto delivery = [&](const ErrorGrid& grid) -> Delivery {
      return [this, shared = std::make_shared<const ErrorGrid>(grid),
              summary = call.summary(values_extent(grid.quantized_values()))] {
        grid_ = shared;
        set_summary(summary);
        start_planning();
      };
    };
    return delivery(
        measure_for_plan(asked, asked.settings(call.open.source), call, [&](const ErrorGrid& grid) {
          if (grid.has_every_figure()) job.deliver(delivery(grid));
        }));
  };
  measuring_.run({work, [this](const JobFailure& failure) {
                    set_failure(grid_failure_ = failure);
                    if (!grid_) withdraw("Nothing has been measured.");
                  }});
}

void PlanPage::start_planning() {
  if (!request_) return;
  if (!grid_)
    return withdraw(grid_failure_                               ? "Nothing has been measured."
                    : request_->options.method.calibration.text ? "Running the model on the calibration text…"
                                                                : "Measuring…");
  const auto work = [this, grid = grid_, options = request_->options,
                     earlier = view_](const JobContext&) -> Delivery {
    const auto view = std::make_shared<View>(View{grid, options});
    view->prepare(earlier.get());
    return [this, view] { show_view(view); };
  };
  planning_.run({work, [this](const JobFailure& failure) {
                   set_failure(JobFailure{failure.message, failure.kind == JobFailure::Kind::cancelled
                                                               ? failure.kind
                                                               : JobFailure::Kind::lasting});
                   withdraw("There is no plan for these settings.");
                 }});
}

// The last plan stays in sight, faded, and cannot be exported.
void PlanPage::withdraw(const QString& statement) {
  planning_.clear();
  finding()->setText(statement);
  exports_->offer(nullptr, {});
  if (view_) table_->show_table({.tables = view_->result->tables, .is_partial = true});
  fading_->setEnabled(view_ != nullptr);
}

void PlanPage::show_view(const std::shared_ptr<const View>& view) {
  const bool keeps_view = view_ && view_->plan->basis == view->plan->basis;
  view_ = view;
  const Plan& plan = *view->plan;
  const Result& made = *view->result;
  set_failure(grid_failure_);
  set_result(view->result);
  controls_->show_budget(plan.budget, bits_per_weight(plan.budget, plan.elements).value_or(0));
  chart_->show_figure(made.figure("plan-curve"), keeps_view);
  map_card_->setVisible(made.figure("plan-map").has_data());
  map_->show_figure(made.figure("plan-map"), keeps_view);
  fading_->setEnabled(false);
  table_->show_table(made);
  exports_->offer(plan.is_preview ? nullptr : view->plan, made.inputs, view->options.method);
  announce_result();
}

void PlanPage::open(const PlannedTensor& tensor) {
  if (tensor.treatment.format) services_.workspace.add_format(*tensor.treatment.format);
  services_.workspace.select_tensor(tensor.index);
  Q_EMIT tensor_opened();
}

}  // namespace quantscope::ui
