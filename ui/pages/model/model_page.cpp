#include "ui/pages/model/model_page.h"

#include <QComboBox>
#include <QPushButton>
#include <QSplitter>

#include <QListView>
#include "engine/analyses/model/model_figures.h"
#include "engine/model/language_model.h"
#include "ui/charts/chart.h"
#include "ui/charts/heat_map_view.h"
#include "ui/pages/model/totals_row.h"
#include "ui/state/engine_call.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/format_picker.h"

namespace quantscope::ui {

ModelPage::ModelPage(Services& services)
    : Page("model", AnalysisOptions::kCommand),
      services_(services),
      preparing_(services.jobs),
      totals_(new TotalsRow(services.workspace)),
      metric_(new QComboBox),
      chart_(new Chart(services.exporter, "SQNR by tensor")),
      map_view_(new HeatMapView(services.exporter, "Layer map")),
      rows_(new QComboBox),
      table_(new TablePanel(services, rows_, "Model table")) {
  const Banner* warning = add_warning("See why");
  QPushButton* measure = make_button("Measure the effect\non its output");
  measure->setToolTip(
      "Weight error is only a proxy. The Quality page runs the model, and measures KL and perplexity.");
  measure->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Preferred);
  measure->hide();
  auto* totals = new QHBoxLayout;
  totals->addWidget(totals_, 1);
  totals->addWidget(measure);
  body()->addLayout(totals);
  connect(measure, &QPushButton::clicked, this, &ModelPage::quality_asked_for);
  connect(&services.workspace, &Workspace::source_changed, this, [this, measure] {
    measure->setVisible(run_obstacle(services_.workspace.source()->catalog()).empty());
  });
  QSplitter* figures = make_splitter(Qt::Horizontal, {{make_chart_card(), 53}, {make_map_card(), 47}});
  body()->addWidget(make_splitter(Qt::Vertical, {{figures, 60}, {table_, 40}}), 1);
  add_notes();
  make_table();

  bound().describe(options_.fields());
  bound().add("chart", metric_);
  bound().add("table", rows_, {"tensors", "totals", "layer", "role", "expert", "settings"}).implied =
      [this](const PageSettings& settings) {
        if (const auto group = settings.find(field(options_.group_by).name); group != settings.end())
          return group->second;
        return Words{settings.contains(field(options_.summary).name) ? "totals" : "tensors"};
      };
  connect(&services.model, &ModelRun::changed, this, &ModelPage::invalidate);
  connect(&services.workspace, &Workspace::current_format_changed, this, &ModelPage::show_map);
  connect(warning, &Banner::acted, this, [this] {
    if (measured_.subject) open(measured_.subject->tensor, measured_.subject->format);
  });
}

QWidget* ModelPage::make_chart_card() {
  auto* card = new Card;
  metric_->setObjectName("metric");
  metric_->setAccessibleName("Metric of the chart");
  metric_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  metric_->addItem("SQNR of each tensor", "sqnr_db");
  metric_->addItem("SQNR of its median row", "median_row_sqnr_db");
  metric_->addItem("SQNR of its worst row", "worst_row_sqnr_db");
  metric_->addItem("Share of its values zeroed", "zeroed_share");
  card->header()->addWidget(metric_);
  card->header()->addStretch();
  card->header()->addWidget(chart_->make_menu_button());
  card->body()->addWidget(chart_);
  connect(&services_.workspace, &Workspace::importance_changed, this, [this] {
    metric_->removeItem(metric_->findData("weighted_sqnr_db"));
    if (services_.workspace.importance())
      metric_->insertItem(1, "Weighted SQNR of each tensor", "weighted_sqnr_db");
  });
  connect(metric_, &QComboBox::activated, this, [this] { show_chart(true); });
  connect(chart_, &Chart::point_clicked, this, [this](std::size_t candidate, double x) {
    open(chart_->data().tensors[static_cast<std::size_t>(x)], candidate);
  });
  return card;
}

QWidget* ModelPage::make_map_card() {
  auto* card = new Card("By layer and role");
  card->header()->addWidget(make_format_picker(services_.workspace));
  card->header()->addWidget(map_view_->make_menu_button());
  card->body()->addWidget(map_view_);
  connect(map_view_, &HeatMapView::cell_clicked, this, [this](Count row, Count column) {
    if (const auto tensor = map_view_->data().tensors[row * map_view_->data().columns + column])
      open(*tensor, std::nullopt);
  });
  return map_card_ = card;
}

void ModelPage::make_table() {
  rows_->setObjectName("rows");
  rows_->setAccessibleName("Rows of the table");
  rows_->addItem("Every tensor");
  rows_->addItem("Totals", static_cast<int>(Grouping::none));
  rows_->addItem("Totals by layer", static_cast<int>(Grouping::layer));
  rows_->addItem("Totals by role", static_cast<int>(Grouping::role));
  rows_->addItem("Totals by expert", static_cast<int>(Grouping::expert));
  rows_->addItem("Settings that differ");
  table_->colour_rows_by([this](std::size_t row) {
    const std::vector<Candidate>& candidates = measured_.model.candidates;
    return services_.workspace.colour_of(candidates[row % candidates.size()]);
  });
  connect(rows_, &QComboBox::activated, this, &ModelPage::invalidate);
  connect(table_, &TablePanel::row_activated, this, &ModelPage::open_row);
}

// A job prepares the result, because with tens of thousands of tensors that takes a while.
void ModelPage::refresh() {
  const ModelRun& run = services_.model;
  if (!run.result().source) return;
  Measured measured{.model = run.result(), .subject = run.subject()};
  if (rows_->currentData().isValid()) measured.grouping = static_cast<Grouping>(rows_->currentData().toInt());
  const int settings = rows_->count() - 1;
  qobject_cast<QListView*>(rows_->view())->setRowHidden(settings, !measured.model.is_comparison());
  if (!measured.model.is_comparison() && rows_->currentIndex() == settings) rows_->setCurrentIndex(0);
  measured.shows_settings = rows_->currentIndex() == settings;
  set_failure(run.failure());
  set_summary(run.summary());
  const auto work = [this, measured, command = run.command(), is_outdated = run.is_outdated(),
                     has_failed = run.failure().has_value(),
                     inputs = services_.workspace.shared_inputs()](const JobContext& job) -> Delivery {
    Result made = model_report(measured.model, command, measured.grouping, EngineCall(inputs, job.control));
    if (measured.shows_settings)
      lead_with_settings(made, *measured.model.candidates.front().other(), command);
    if (measured.model.tensors.empty() && made.is_partial) {
      made.finding = has_failed ? "Nothing has been measured." : "Measuring…";
    } else if (is_outdated) {
      made.finding.insert(0, "Measuring again. Before the change: ");
      made.is_partial = true;
    }
    return [this, measured, made = std::make_shared<const Result>(std::move(made)),
            totals = summarize(measured.model, Grouping::none)] { show_result(measured, made, totals); };
  };
  preparing_.run({work, [this](const JobFailure& failure) { set_failure(failure); }});
}

void ModelPage::show_result(Measured measured, const SharedResult& made, const std::vector<Total>& totals) {
  const bool is_same_source = measured_.model.source == measured.model.source;
  measured_ = std::move(measured);
  set_result(made);
  totals_->show_totals(measured_.model.candidates, totals);
  show_chart(is_same_source);
  if (!is_same_source) map_view_->reset_view();
  show_map();
  table_->show_table(*made);
  announce_result();
}

void ModelPage::show_chart(bool keep_view) {
  if (result())
    chart_->show_figure(result()->figure(metric_->currentData().toString().toStdString()), keep_view);
}

void ModelPage::show_map() {
  if (!result()) return;
  const bool has_maps = std::ranges::count(result()->figures, kLayerMapFigure, &Figure::name) > 0;
  if (measured_.model.is_complete() || has_maps) map_card_->setVisible(has_maps);
  map_view_->show_figure(result()->figure(kLayerMapFigure, services_.workspace.current_candidate().label()),
                         true);
}

void ModelPage::open_row(std::size_t row) {
  const ModelResult& model = measured_.model;
  const std::size_t candidates = model.candidates.size();
  if (measured_.shows_settings) return;
  // A row past the tensors is one that only the other checkpoint has.
  if (!measured_.grouping && row / candidates >= model.tensors.size()) return;
  const TensorResult* tensor = measured_.grouping ? summarize(model, *measured_.grouping)[row].hit_hardest()
                                                  : model.tensors[row / candidates].get();
  if (tensor != nullptr) open(tensor->selected.index, row % candidates);
}

void ModelPage::open(std::size_t tensor, std::optional<std::size_t> candidate) {
  Workspace& workspace = services_.workspace;
  if (measured_.model.source != workspace.source()) return;
  if (candidate) workspace.make_current(measured_.model.candidates[*candidate]);
  workspace.select_tensor(tensor);
  Q_EMIT tensor_opened();
}

}  // namespace quantscope::ui
