#include "ui/shell/report_dialog.h"

#include <QListWidget>

#include "engine/analyses/model/analyze_command.h"
#include "engine/workspace/commands.h"
#include "engine/workspace/report_command.h"
#include "ui/models/qt_text.h"
#include "ui/state/engine_call.h"
#include "ui/widgets/parts.h"

namespace quantscope::ui {
namespace {

// The model's analysis is offered even when its page has not been looked at.
std::vector<SavedResult> reportable_results(const Services& services) {
  std::vector<SavedResult> results;
  for (const ResultBook::Entry& entry : services.results.entries()) results.push_back(entry.saved);
  const ModelRun& run = services.model;
  if (!run.result().source || !run.result().is_complete() || run.is_outdated() || run.failure())
    return results;
  SavedResult model = new_result(
      std::make_shared<const Result>(model_report(run.result(), run.command(), std::nullopt, Context())));
  model.is_abridged = true;
  model.inputs = links_used_by(run.command(), services.workspace.links());
  const auto is_shown = [&](const SavedResult& saved) {
    return saved.page() == model.page() && saved.inputs == model.inputs &&
           saved.result->finding == model.result->finding;
  };
  if (std::ranges::none_of(results, is_shown)) results.push_back(std::move(model));
  return results;
}

}  // namespace

ReportDialog::ReportDialog(QWidget* parent, Services& services, std::string title)
    : QDialog(parent),
      services_(services),
      title_(std::move(title)),
      sections_(report_sections(reportable_results(services))),
      list_(new QListWidget) {
  setWindowTitle("Export report");
  setAttribute(Qt::WA_DeleteOnClose);
  resize(680, 440);
  list_->setObjectName("Sections");
  list_->setAccessibleName("Sections");
  list_->setSpacing(3);
  list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  for (const SavedResult& section : sections_) {
    auto* item =
        new QListWidgetItem(qt_text(find_command(section.page())->title + " · " + section.origin()), list_);
    // Two runs of one minute differ only in their findings.
    item->setText(item->text() + '\n' + qt_text(section.result->finding).simplified());
    item->setToolTip(tooltip_text(qt_text(section.result->finding)));
    item->setCheckState(Qt::Checked);
  }
  QLabel* help = make_paragraph("muted");
  help->setText(sections_.empty()
                    ? "There are no results yet. A page's result can be reported once the page has shown it."
                    : "The report opens with a summary, and has a section for each result that is ticked. "
                      "Open another page to add its result.");
  QPushButton* cancel = make_button("Cancel");
  QPushButton* save = make_button("Export…", "primary");
  save->setEnabled(!sections_.empty());
  auto* buttons = new QHBoxLayout;
  buttons->addStretch();
  buttons->addWidget(cancel);
  buttons->addWidget(save);
  auto* column = new QVBoxLayout(this);
  column->addWidget(help);
  column->addWidget(list_, 1);
  column->addLayout(buttons);
  save->setDefault(true);
  connect(list_, &QListWidget::itemChanged, this, [this, save] { save->setEnabled(!chosen().empty()); });
  connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
  connect(save, &QPushButton::clicked, this, &ReportDialog::export_chosen);
}

std::vector<SavedResult> ReportDialog::chosen() const {
  std::vector<SavedResult> ticked;
  for (int row = 0; row < list_->count(); ++row) {
    if (list_->item(row)->checkState() == Qt::Checked)
      ticked.push_back(sections_[static_cast<std::size_t>(row)]);
  }
  return ticked;
}

void ReportDialog::export_chosen() {
  const Workspace& workspace = services_.workspace;
  const bool is_of_source = std::ranges::all_of(chosen(), [&](const SavedResult& section) {
    return section.inputs[kSourceLink].spec == workspace.source_spec();
  });
  const std::string title = !title_.empty() ? title_
                            : is_of_source  ? source_title(workspace.source_spec()).toStdString()
                                            : "QuantScope results";
  const auto write = [title, sections = chosen(), styles = services_.figure_styles,
                      inputs = workspace.lacks_source() ? SharedInputs() : workspace.shared_inputs()](
                         const std::filesystem::path& folder, const Paths&, const JobControl& control) {
    EngineCall call(inputs, control);
    const WrittenReport report = write_report(title, sections, styles, folder, call);
    return "Saved " + qt_text(report.page.string()) +
           (report.warnings.empty() ? "" : ". Some charts could not be drawn, and the report says why.");
  };
  accept();
  Exporter& exporter = services_.exporter;
  exporter.ask(
      parentWidget(), {},
      [&exporter, write](const std::string& folder) { exporter.write(folder, {}, write); },
      "Choose an empty folder for the report, or one to make its folder in");
}

}  // namespace quantscope::ui
