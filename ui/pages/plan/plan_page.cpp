#include "ui/pages/plan/plan_page.h"

#include <QGraphicsOpacityEffect>
#include <QSplitter>

#include "engine/analyses/files_behind.h"
#include "engine/analyses/plan/plan_report.h"
#include "ui/pages/plan/plan_exports.h"
#include "ui/pages/plan/plan_figures.h"
#include "ui/state/grid_job.h"
#include "ui/widgets/table_panel.h"

namespace quantscope::ui {

// All that the page shows, prepared by a job. A new budget reuses the planner.
struct PlanPage::View {
  std::shared_ptr<const ErrorGrid> grid;
  Request request;
  std::shared_ptr<const Planner> planner;
  std::shared_ptr<const Plan> plan;
  CommandArguments command;
  LayerMap layers;
  TradeOffData chart;
  HeatMapData map;
  Table table;

  void prepare(const View* earlier) {
    const bool is_same_problem =
        earlier != nullptr && earlier->grid == grid && earlier->request.command == request.command;
    planner = is_same_problem ? earlier->planner : std::make_shared<const Planner>(*grid, request.settings);
    const auto [bits, bytes] = request.budget;
    const Count budget = bytes ? *bytes : bits ? planner->bytes_for(*bits) : planner->usual_budget();
    plan = std::make_shared<const Plan>(planner->solve(budget));
    command = request.command;
    if (bits) {
      add_number(command, "--bits", bits);
    } else {
      add_option(command, "--size", std::to_string(budget));
    }
    layers = is_same_problem ? earlier->layers : plan_layers(*plan);
    chart = plan_chart(*planner, *plan);
    if (!layers.cells.empty())
      map = plan_heat_map(plan, layers, earlier != nullptr ? earlier->map : HeatMapData());
    table = plan_table(*plan);
  }
};

PlanPage::PlanPage(Services& services)
    : Page("plan", "plan"),
      services_(services),
      measuring_(services.jobs),
      planning_(services.jobs),
      controls_(new PlanControls),
      exports_(new PlanExports(services)),
      chart_(new TradeOffChart(services.exporter, "Plan chart")),
      map_(new HeatMapView(services.exporter, "Plan map")),
      fading_(new QGraphicsOpacityEffect(this)),
      table_(new TablePanel(services, make_label("Every tensor", "title"), "Plan table")),
      notes_(make_paragraph("fine")) {
  lay_out();
  controls_->bind(bound(), services.workspace);
  exports_->bind(bound());
  const Workspace* workspace = &services.workspace;
  connect(workspace, &Workspace::model_replaced, this,
          [this, workspace] { controls_->reset_for(workspace->source()->catalog()); });
  connect(workspace, &Workspace::source_changed, this, [this] {
    view_.reset();
    chart_->show_data({});
    map_->show_data({});
    table_->show_table({});
    notes_->clear();
    retry();
  });
  connect(workspace, &Workspace::importance_changed, this, &PlanPage::retry);
  for (const auto change :
       {&Workspace::formats_changed, &Workspace::rules_changed, &Workspace::backend_changed})
    connect(workspace, change, this, &PlanPage::invalidate);
  connect(controls_, &PlanControls::edited, this, &PlanPage::invalidate);
  connect(controls_, &PlanControls::editing, this, [this] { exports_->offer(nullptr, {}); });
  connect(chart_, &TradeOffChart::point_clicked, controls_, &PlanControls::set_size);
  connect(table_, &TablePanel::row_activated, this, &PlanPage::open);
  connect(map_, &HeatMapView::cell_clicked, this, [this](Count row, Count column) {
    if (const auto tensor = view_->layers.cells[row * view_->layers.layers.size() + column]) open(*tensor);
  });
}

void PlanPage::lay_out() {
  notes_->setObjectName("notes");
  map_card_ = make_card(make_label("By layer and role", "title"), map_->make_menu_button(), map_);
  Card* curve = make_card(make_label("Cost against size", "title"), chart_->make_menu_button(), chart_);
  QSplitter* figures = make_splitter(Qt::Horizontal, {{curve, 50}, {map_card_, 50}});
  auto* row = new QHBoxLayout;
  QSplitter* results = make_splitter(Qt::Vertical, {{figures, 64}, {table_, 36}});
  fading_->setOpacity(0.3);
  fading_->setEnabled(false);
  results->setGraphicsEffect(fading_);
  row->addWidget(results, 1);
  row->addWidget(make_side_card({controls_, exports_}));
  body()->addLayout(row, 1);
  body()->addWidget(notes_);
}

void PlanPage::retry() {
  measuring_.clear();
  planning_.clear();
  measured_.clear();
  grid_.reset();
  exports_->offer(nullptr, {});
  invalidate();
}

void PlanPage::refresh() {
  const Workspace& workspace = services_.workspace;
  if (!workspace.source()) return;
  Request request{.command = {"plan", workspace.source_spec()}};
  const bool is_understood = attempt([&] {
    request.budget = controls_->budget();
    request.settings = controls_->settings(workspace, request.command);
  });
  if (!is_understood) {
    request_.reset();
    return withdraw("There is no plan for these settings.");
  }
  add_measuring_options(request.command, workspace);
  request_ = request;
  start_measuring(request);
  set_failure(grid_failure_);
  start_planning();
}

void PlanPage::start_measuring(const Request& request) {
  const Workspace& workspace = services_.workspace;
  const GridOptions options{.formats = request.settings.formats(),
                            .rules = workspace.rules(),
                            .importance = workspace.importance()};
  CommandArguments depends = {workspace.source_spec()};
  for (const Format& format : options.formats) depends.insert(depends.end(), {format.spec, format.canonical});
  add_measuring_options(depends, workspace);
  if (std::exchange(measured_, depends) == depends) return;
  grid_.reset();
  grid_failure_.reset();
  const auto work =
      grid_job(services_, options, [this](const ErrorGrid& grid, const QString& summary) -> Delivery {
        if (!grid.has_every_figure()) return {};
        return [this, shared = std::make_shared<const ErrorGrid>(grid), summary] {
          grid_ = shared;
          set_summary(summary);
          start_planning();
        };
      });
  measuring_.run({work, [this](const JobFailure& failure) {
                    set_failure(grid_failure_ = failure);
                    if (!grid_) withdraw("Nothing has been measured.");
                  }});
}

void PlanPage::start_planning() {
  if (!request_) return;
  if (!grid_) return withdraw(grid_failure_ ? "Nothing has been measured." : "Measuring…");
  const auto work = [this, grid = grid_, request = *request_,
                     earlier = view_](const JobContext&) -> Delivery {
    const auto view = std::make_shared<View>(View{grid, request});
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
  if (view_) table_->show_table({.table = view_->table, .is_partial = true});
  fading_->setEnabled(view_ != nullptr);
}

void PlanPage::show_view(const std::shared_ptr<const View>& view) {
  const bool keeps_view = view_ && view_->plan->basis == view->plan->basis;
  view_ = view;
  const Plan& plan = *view->plan;
  const Catalog& catalog = plan.source->catalog();
  set_failure(grid_failure_);
  finding()->setText((plan.is_preview ? "Preview, from a sample of rows. " : "") +
                     qt_text(plan_finding(plan)));
  notes_->setText((catalog.synthetic ? "Synthetic data. " : "") +
                  name_text(join(texts_of(plan_notes(plan)), " ")));
  controls_->show_budget(plan.budget, bits_per_weight(plan.budget, plan.elements).value_or(0));
  const QString caption = source_title(catalog.label) + " · " + qt_text(short_bytes(plan.total.bytes)) +
                          (plan.is_preview ? " · preview" : "");
  chart_->set_caption(caption, "plan-curve");
  chart_->show_data(view->chart, keeps_view);
  map_card_->setVisible(!view->layers.cells.empty());
  map_->set_caption(caption, "plan-map");
  map_->show_data(view->map, keeps_view);
  const Paths inputs = files_behind(catalog, view->grid->formats, view->grid->importance.get());
  fading_->setEnabled(false);
  table_->show_table({.table = view->table,
                      .file_stem = "plan",
                      .command = view->command,
                      .inputs = inputs,
                      .is_partial = plan.is_preview});
  exports_->offer(plan.is_preview ? nullptr : view->plan, inputs);
}

void PlanPage::open(std::size_t row) {
  const PlannedTensor& tensor = view_->plan->tensors[row];
  if (tensor.treatment.format) services_.workspace.add_format(*tensor.treatment.format);
  services_.workspace.select_tensor(tensor.index);
  Q_EMIT tensor_opened();
}

}  // namespace quantscope::ui
