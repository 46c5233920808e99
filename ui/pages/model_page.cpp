#include "ui/pages/model_page.h"

#include <QComboBox>
#include <QSplitter>

#include "ui/charts/chart.h"
#include "ui/models/qt_text.h"
#include "ui/pages/model_figures.h"
#include "ui/pages/totals_row.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/format_picker.h"
#include "ui/widgets/table_panel.h"

namespace quantscope::ui {

ModelPage::ModelPage(Services& services)
    : Page("model"),
      services_(services),
      warning_(new Banner("warning", "See why")),
      notes_(make_paragraph("muted")),
      totals_(new TotalsRow(services.workspace)),
      metric_(new QComboBox),
      chart_(new Chart(services.exporter, "SQNR by tensor")),
      map_view_(new HeatMapView(services.exporter, "Layer map")),
      rows_(new QComboBox),
      table_(new TablePanel(services.exporter, rows_, "Model table")) {
  body()->addWidget(warning_);
  body()->addWidget(totals_);
  QSplitter* figures = make_splitter(Qt::Horizontal, {{make_chart_card(), 53}, {make_map_card(), 47}});
  body()->addWidget(make_splitter(Qt::Vertical, {{figures, 60}, {table_, 40}}), 1);
  notes_->setObjectName("notes");
  body()->addWidget(notes_);
  make_table();

  connect(&services.model, &ModelRun::changed, this, &ModelPage::invalidate);
  connect(&services.workspace, &Workspace::current_format_changed, this, &ModelPage::show_map);
  connect(warning_, &Banner::acted, this, [this] {
    if (const auto subject = services_.model.finding().subject) open(subject->tensor, subject->format);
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
  connect(metric_, &QComboBox::activated, this, &ModelPage::show_chart);
  connect(chart_, &Chart::point_clicked, this, [this](std::size_t format, double x) {
    open(charted_tensors(shown_)[static_cast<std::size_t>(x)]->selected.index, format);
  });
  return card;
}

QWidget* ModelPage::make_map_card() {
  auto* card = new Card("By layer and role");
  card->header()->addWidget(make_format_picker(services_.workspace));
  card->header()->addWidget(map_view_->make_menu_button());
  card->body()->addWidget(map_view_);
  connect(map_view_, &HeatMapView::cell_clicked, this, [this](Count row, Count column) {
    const TensorResult* tensor = map_.cells[row * map_.layers.size() + column];
    if (tensor != nullptr) open(tensor->selected.index, std::nullopt);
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
  table_->colour_rows_by([this](std::size_t row) {
    return services_.workspace.colour_of(shown_.formats[row % shown_.formats.size()]);
  });
  connect(rows_, &QComboBox::activated, this, &ModelPage::show_table);
  connect(table_, &TablePanel::row_activated, this, &ModelPage::open_row);
}

void ModelPage::refresh() {
  const ModelRun& run = services_.model;
  if (!run.result().source) return;
  if (run.result().source != shown_.source) {
    chart_->reset_view();
    map_view_->reset_view();
  }
  shown_ = run.result();
  map_ = layer_map(shown_);
  const Catalog& catalog = shown_.source->catalog();
  QString statement = qt_text(run.finding().statement);
  if (!shown_.is_complete()) {
    statement =
        shown_.tensors.empty()
            ? (run.failure() ? "Nothing has been measured." : "Measuring…")
            : QString("After %1 of %2 tensors: ").arg(shown_.tensors.size()).arg(shown_.selected_tensors) +
                  statement;
  }
  finding()->setText(statement);
  warning_->set_text(qt_text(run.finding().warning));
  QStringList notes = {catalog.synthetic ? "Synthetic data." : "", kProxyCaveat};
  for (const std::string& note : shown_.notes) notes.append(name_text(note));
  notes_->setText(notes.join(' ').trimmed());
  set_failure(run.failure());
  set_summary(run.summary());
  totals_->show_totals(shown_);
  show_chart();
  show_map();
  show_table();
}

void ModelPage::show_chart() {
  chart_->show_data(model_chart(shown_, metric_->currentData().toString().toStdString(), services_.workspace),
                    true);
}

void ModelPage::show_map() {
  if (shown_.is_complete() || !map_.cells.empty()) map_card_->setVisible(!map_.cells.empty());
  const std::optional<std::size_t> format = services_.model.current_format();
  const bool has_map = !map_.cells.empty() && format && *format < shown_.formats.size();
  map_view_->show_data(has_map ? layer_heat_map(shown_, map_, *format) : HeatMapData(), true);
}

std::optional<Grouping> ModelPage::grouping() const {
  if (!rows_->currentData().isValid()) return std::nullopt;
  return static_cast<Grouping>(rows_->currentData().toInt());
}

void ModelPage::show_table() {
  const std::optional<Grouping> totals = grouping();
  CommandArguments command = services_.model.arguments();
  if (totals) command.emplace_back("--summary");
  if (totals == Grouping::layer) add_option(command, "--group-by", "layer");
  if (totals == Grouping::role) add_option(command, "--group-by", "role");
  table_->show_table({.table = totals ? summary_table(shown_, *totals) : model_table(shown_),
                      .file_stem = totals ? "totals" : "tensors",
                      .command = command,
                      .is_partial = !shown_.is_complete()});
}

void ModelPage::open_row(std::size_t row) {
  const std::optional<Grouping> totals = grouping();
  const std::size_t formats = shown_.formats.size();
  const TensorResult* tensor =
      totals ? summarize(shown_, *totals)[row].worst : shown_.tensors[row / formats].get();
  if (tensor != nullptr) open(tensor->selected.index, row % formats);
}

void ModelPage::open(std::size_t tensor, std::optional<std::size_t> format) {
  Workspace& workspace = services_.workspace;
  if (!is_current() && shown_.source != workspace.source()) return;
  if (format && *format < shown_.formats.size()) {
    workspace.set_current_format(
        workspace.find_format(shown_.formats[*format]).value_or(workspace.current_format()));
  }
  workspace.select_tensor(tensor);
  Q_EMIT tensor_opened();
}

}  // namespace quantscope::ui
