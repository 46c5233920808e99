#include "ui/pages/model/model_page.h"

#include <QComboBox>
#include <QSplitter>

#include "engine/analyses/model/checkpoint_comparison.h"
#include "ui/charts/chart.h"
#include "ui/models/qt_text.h"
#include "ui/pages/model/model_figures.h"
#include "ui/pages/model/totals_row.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/format_picker.h"
#include "ui/widgets/table_panel.h"

namespace quantscope::ui {

// All that the page shows. A job prepares it: with tens of thousands of tensors, that takes a while.
struct ModelPage::View {
  ModelResult result;  // which the rest points into
  Finding finding;
  std::vector<std::size_t> colours;
  std::string metric;
  std::optional<Grouping> grouping;
  CommandArguments command;
  bool is_outdated = false;

  LayerMap map;
  std::vector<Total> totals;
  std::vector<Total> groups;
  ChartData chart;
  Table table;

  void prepare() {
    map = layer_map(result);
    totals = summarize(result, Grouping::none);
    chart = model_chart(result, metric, colours);
    table = grouping ? summary_table(result, *grouping) : tensor_table(result);
    if (!grouping) return;
    groups = summarize(result, *grouping);
    command.emplace_back("--summary");
    if (grouping != Grouping::none)
      add_option(command, "--group-by", grouping_names()[static_cast<std::size_t>(*grouping)]);
  }

  [[nodiscard]] QString statement(bool has_failed) const {
    if (result.tensors.empty() && !result.is_complete())
      return has_failed ? "Nothing has been measured." : "Measuring…";
    QString prefix;
    if (!result.is_complete())
      prefix = QString("After %1 of %2 tensors: ").arg(result.tensors.size()).arg(result.selected_tensors);
    if (is_outdated) prefix = "Measuring again. Before the change: ";
    return prefix + qt_text(finding.statement);
  }
};

ModelPage::ModelPage(Services& services)
    : Page("model", "analyze"),
      services_(services),
      preparing_(services.jobs),
      warning_(new Banner("warning", "See why")),
      notes_(make_paragraph("muted")),
      totals_(new TotalsRow(services.workspace)),
      metric_(new QComboBox),
      chart_(new Chart(services.exporter, "SQNR by tensor")),
      map_view_(new HeatMapView(services.exporter, "Layer map")),
      rows_(new QComboBox),
      table_(new TablePanel(services, rows_, "Model table")) {
  body()->addWidget(warning_);
  body()->addWidget(totals_);
  QSplitter* figures = make_splitter(Qt::Horizontal, {{make_chart_card(), 53}, {make_map_card(), 47}});
  body()->addWidget(make_splitter(Qt::Vertical, {{figures, 60}, {table_, 40}}), 1);
  notes_->setObjectName("notes");
  body()->addWidget(notes_);
  make_table();
  bound().add("chart", metric_).reported();
  bound()
      .add("table", rows_, {"tensors", "totals", "layer", "role", "expert"})
      .reported({"tensors", "totals", "layer", "role"})
      .implied = [](const PageSettings& settings) {
    return settings.contains("--group-by") ? settings.at("--group-by")
                                           : Words{settings.contains("--summary") ? "totals" : "tensors"};
  };

  connect(&services.model, &ModelRun::changed, this, &ModelPage::invalidate);
  connect(&services.workspace, &Workspace::current_format_changed, this, &ModelPage::show_map);
  connect(warning_, &Banner::acted, this, [this] {
    if (const auto subject = view_->finding.subject) open(subject->tensor, subject->format);
  });
}

QWidget* ModelPage::make_chart_card() {
  auto* card = new Card;
  metric_->setAccessibleName("Metric of the chart");
  metric_->addItem("SQNR of each tensor", "sqnr_db");
  metric_->addItem("SQNR of its median row", "median_row_sqnr_db");
  metric_->addItem("SQNR of its worst row", "worst_row_sqnr_db");
  metric_->addItem("Share of its values zeroed", "zeroed_share");
  card->header()->addWidget(metric_);
  card->header()->addStretch();
  card->header()->addWidget(chart_->make_menu_button());
  card->body()->addWidget(chart_);
  const auto offer_weighted = [this] {
    metric_->removeItem(metric_->findData("weighted_sqnr_db"));
    if (services_.workspace.importance())
      metric_->insertItem(1, "Weighted SQNR of each tensor", "weighted_sqnr_db");
  };
  metric_->setObjectName("metric");
  metric_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  connect(&services_.workspace, &Workspace::importance_changed, this, offer_weighted);
  connect(metric_, &QComboBox::activated, this, &ModelPage::invalidate);
  connect(chart_, &Chart::point_clicked, this, [this](std::size_t format, double x) {
    open(charted_tensors(view_->result)[static_cast<std::size_t>(x)]->selected.index, format);
  });
  return card;
}

QWidget* ModelPage::make_map_card() {
  auto* card = new Card("By layer and role");
  card->header()->addWidget(make_format_picker(services_.workspace));
  card->header()->addWidget(map_view_->make_menu_button());
  card->body()->addWidget(map_view_);
  connect(map_view_, &HeatMapView::cell_clicked, this, [this](Count row, Count column) {
    if (const auto tensor = view_->map.cells[row * view_->map.layers.size() + column])
      open(view_->result.tensors[*tensor]->selected.index, std::nullopt);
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
  table_->colour_rows_by([this](std::size_t row) { return view_->colours[row % view_->colours.size()]; });
  connect(rows_, &QComboBox::activated, this, &ModelPage::invalidate);
  connect(table_, &TablePanel::row_activated, this, &ModelPage::open_row);
}

void ModelPage::refresh() {
  const ModelRun& run = services_.model;
  if (!run.result().source) return;
  View wanted{.result = run.result(),
              .finding = run.finding(),
              .metric = metric_->currentData().toString().toStdString(),
              .command = run.arguments(),
              .is_outdated = run.is_outdated()};
  for (const Format& format : wanted.result.formats)
    wanted.colours.push_back(services_.workspace.colour_of(format));
  if (rows_->currentData().isValid()) wanted.grouping = static_cast<Grouping>(rows_->currentData().toInt());
  set_failure(run.failure());
  set_summary(run.summary());
  preparing_.run({[this, wanted](const JobContext&) -> Delivery {
                    const auto view = std::make_shared<View>(wanted);
                    view->prepare();
                    return [this, view] { show_view(view); };
                  },
                  [this](const JobFailure& failure) { set_failure(failure); }});
}

void ModelPage::show_view(const std::shared_ptr<const View>& view) {
  const bool same_source = view_ && view_->result.source == view->result.source;
  view_ = view;
  const ModelResult& result = view->result;
  finding()->setText(view->statement(services_.model.failure().has_value()));
  warning_->set_text(qt_text(view->finding.warning));
  QStringList notes = {result.source->catalog().synthetic ? "Synthetic data." : "", kProxyCaveat};
  for (const std::string& note : texts_of(result.notes)) notes.append(name_text(note));
  notes_->setText(notes.join(' ').trimmed());
  totals_->show_totals(result.formats, view->totals);
  chart_->set_caption(source_title(result.source->catalog().label) + " · " + metric_->currentText(),
                      qt_text(view->metric));
  chart_->show_data(view->chart, same_source);
  if (!same_source) map_view_->reset_view();
  show_map();
  table_->show_table({.table = view->table,
                      .file_stem = !view->grouping
                                       ? "tensors"
                                       : rows_->itemText(rows_->findData(static_cast<int>(*view->grouping)))
                                             .toLower()
                                             .replace(' ', '-'),
                      .command = view->command,
                      .is_partial = !result.is_complete() || view->is_outdated});
}

void ModelPage::show_map() {
  if (!view_) return;
  const LayerMap& map = view_->map;
  if (view_->result.is_complete() || !map.cells.empty()) map_card_->setVisible(!map.cells.empty());
  const std::optional<std::size_t> format = services_.workspace.current_format_in(view_->result.formats);
  if (format) {
    map_view_->set_caption(source_title(view_->result.source->catalog().label) + " · " +
                               qt_text(view_->result.formats[*format].spec),
                           "layer-map");
  }
  map_view_->show_data(
      !map.cells.empty() && format ? layer_heat_map(view_->result, map, *format) : HeatMapData(), true);
}

void ModelPage::open_row(std::size_t row) {
  const std::size_t formats = view_->result.formats.size();
  if (!view_->grouping && row / formats >= view_->result.tensors.size())
    return;  // only the other checkpoint has it
  const TensorResult* tensor =
      view_->grouping ? view_->groups[row].worst : view_->result.tensors[row / formats].get();
  if (tensor != nullptr) open(tensor->selected.index, row % formats);
}

void ModelPage::open(std::size_t tensor, std::optional<std::size_t> format) {
  Workspace& workspace = services_.workspace;
  if (view_->result.source != workspace.source()) return;
  if (const auto index = format ? workspace.find_format(view_->result.formats[*format]) : std::nullopt) {
    workspace.set_current_format(*index);
  }
  workspace.select_tensor(tensor);
  Q_EMIT tensor_opened();
}

}  // namespace quantscope::ui
