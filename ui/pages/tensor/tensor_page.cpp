#include "ui/pages/tensor/tensor_page.h"

#include <QComboBox>
#include <QSplitter>
#include <algorithm>

#include "engine/analyses/model/findings.h"
#include "engine/core/error.h"
#include "ui/pages/tensor/tensor_chart_panel.h"
#include "ui/pages/tensor/tensor_heat_panel.h"
#include "ui/state/engine_call.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/format_picker.h"
#include "ui/widgets/table_panel.h"
#include "ui/widgets/theme.h"

namespace quantscope::ui {
namespace {

constexpr std::size_t kMostRemembered = 12;

QString facts_of(const TensorView& view) {
  const TensorInfo& info = view.info();
  QStringList facts = {qt_text(shape_text(info.shape)), qt_text(info.stored_type),
                       qt_text(counted(view.rows(), view.axis() == 0 ? "row" : "output channel") + " of " +
                               with_thousands(view.columns()))};
  if (view.axis() != 0) facts.append(QString("output axis %1").arg(view.axis()));
  return facts.join(" · ");
}

}  // namespace

TensorPage::TensorPage(Services& services)
    : Page("tensor", InspectOptions::kCommand),
      services_(services),
      largest_slot_(services.jobs),
      name_(make_label({}, "heading")),
      facts_(make_label({}, "muted")),
      overlay_(new QComboBox),
      chart_(new TensorChartPanel(services)),
      heat_(new TensorHeatPanel(services)),
      largest_(new TablePanel(services, make_label("Largest values", "title"), "Largest values")) {
  add_heading();
  bound().describe(options_.fields());
  chart_->bind(bound(), field(options_.view));
  heat_->bind(bound());
  const auto chosen_overlay = [this] {
    return overlay_->currentIndex() > 0 ? Words{overlay_->currentData().toString().toStdString()} : Words();
  };
  bound().add(field(options_.overlay), chosen_overlay, [this](const Words& specs) {
    const int index = overlay_->findData(qt_text(last_of(specs)));
    if (index < 0) throw Error("it is not among the formats");
    overlay_->setCurrentIndex(index);
  });
  const Banner* warning = add_warning("Find a better format");
  largest_->colour_rows_by(
      [this](std::size_t) { return services_.workspace.colour_of(services_.workspace.current_candidate()); });
  QSplitter* figures = make_splitter(Qt::Horizontal, {{chart_, 57}, {heat_, 43}});
  QSplitter* tables = make_splitter(Qt::Horizontal, {{&chart_->table(), 50}, {largest_, 50}});
  body()->addWidget(make_splitter(Qt::Vertical, {{figures, 62}, {tables, 38}}), 1);

  const Workspace* workspace = &services.workspace;
  // A result holds its format's colour, which a change of the formats may give to another.
  for (const auto change : {&Workspace::source_changed, &Workspace::formats_changed})
    connect(workspace, change, this, [this] { recent_.clear(); });
  for (const auto change :
       {&Workspace::source_changed, &Workspace::tensor_changed, &Workspace::formats_changed,
        &Workspace::current_format_changed, &Workspace::rules_changed, &Workspace::backend_changed}) {
    connect(workspace, change, this, &TensorPage::invalidate);
  }
  connect(&services.model, &ModelRun::changed, this, [this] {
    if (!patience_.isActive()) show_result();
  });
  connect(chart_, &TensorChartPanel::drawn, this, &TensorPage::start_the_rest);
  connect(chart_, &TensorChartPanel::failed, this, [this](const JobFailure& failure) {
    if (!started_) heat_->show_tensor(nullptr);
    set_failure(failure);
  });
  connect(heat_, &TensorHeatPanel::failed, this, &TensorPage::fail_the_rest);
  connect(largest_, &TablePanel::row_activated, this, [this](std::size_t row) {
    if (!results_ || results_->largest() == nullptr) return;
    const Table& values = results_->largest()->tables.front().table;
    heat_->zoom_to_value(static_cast<Count>(values.number(row, "row")),
                         static_cast<Count>(values.number(row, "column")));
  });
  connect(warning, &Banner::acted, this, &TensorPage::remedy_asked_for);
  patience_.setSingleShot(true);
  patience_.callOnTimeout(this, &TensorPage::show_largest);
}

void TensorPage::add_heading() {
  name_->setObjectName("name");
  name_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  name_->setMinimumWidth(1);
  facts_->setMinimumWidth(1);
  auto* heading = new QHBoxLayout;
  heading->setSpacing(12);
  heading->addWidget(name_);
  heading->addWidget(facts_, 1);
  heading->addWidget(make_format_picker(services_.workspace));
  overlay_->setObjectName("Overlay");
  overlay_->setAccessibleName("Overlay");
  overlay_->setToolTip("A second format for the chart");
  overlay_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  heading->addWidget(overlay_);
  list_overlays();
  connect(&services_.workspace, &Workspace::formats_changed, this, &TensorPage::list_overlays);
  connect(overlay_, &QComboBox::currentIndexChanged, this, &TensorPage::invalidate);
  body()->insertLayout(0, heading);
}

void TensorPage::list_overlays() {
  const QSignalBlocker quiet(overlay_);
  const QVariant chosen = overlay_->currentData();
  overlay_->clear();
  overlay_->addItem("No overlay", "");
  for (const Format& format : services_.workspace.formats())
    overlay_->addItem(series_icon(services_.workspace.colour_of(format)), "Overlay " + qt_text(format.spec),
                      qt_text(format.spec));
  overlay_->setCurrentIndex(std::max(overlay_->findData(chosen), 0));
}

TablePanel* TensorPage::main_table() const {
  return &chart_->table();
}

std::shared_ptr<TensorResults> TensorPage::results_for_selection() {
  const Workspace& workspace = services_.workspace;
  InspectOptions options = inspect_options(workspace);
  if (overlay_->currentIndex() > 0) {
    const Format& overlay = workspace.formats()[static_cast<std::size_t>(overlay_->currentIndex() - 1)];
    if (overlay.canonical != workspace.current_candidate().key()) options.overlay = overlay;
  }
  // The command spells out all that the results depend on, but for which opening of the other checkpoint it
  // is.
  const auto known = std::ranges::find_if(recent_, [&](const auto& results) {
    return results->tensor->candidate().key() == workspace.current_candidate().key() &&
           invocation_of(results->options) == invocation_of(options);
  });
  if (known != recent_.end()) return *known;
  EngineCall call(workspace.shared_inputs(), {});
  const auto results = std::make_shared<TensorResults>(TensorResults{open_tensor(options, call), options});
  if (recent_.size() == kMostRemembered) recent_.pop_front();
  return recent_.emplace_back(results);
}

void TensorPage::refresh() {
  const std::optional<std::size_t> tensor = services_.workspace.tensor();
  largest_slot_.clear();
  results_.reset();
  started_ = false;
  set_failure(std::nullopt);
  const QString name = tensor ? name_text(services_.workspace.source()->catalog().tensors[*tensor].name)
                              : "Choose a tensor in the list";
  name_->setText(name_->fontMetrics().elidedText(name, Qt::ElideMiddle, width() * 3 / 5));
  name_->setToolTip(tooltip_text(name));
  try {
    if (tensor) results_ = results_for_selection();
  } catch (const Error& failure) {
    set_failure(JobFailure{qt_text(failure.what()), JobFailure::Kind::lasting});
  }
  facts_->setText(results_ ? facts_of(results_->tensor->view()) : QString());
  set_summary(results_ ? results_->summary : QString());
  patience_.start(kPatienceMilliseconds);
  heat_->show_tensor(results_);
  chart_->show_tensor(results_);
  if (!results_ || results_->largest() != nullptr) show_largest();
}

void TensorPage::start_the_rest() {
  set_summary(results_->summary);
  if (!patience_.isActive()) show_result();
  if (std::exchange(started_, true)) return;
  // Another chart may have failed before this one, and cleared the map.
  if (!error().isEmpty()) heat_->show_tensor(results_);
  set_failure(std::nullopt);
  heat_->start();
  if (results_->largest() != nullptr) return;
  const auto show = [this](const SharedResult& largest, const QString&) {
    results_->views["largest"] = largest;
    show_largest();
    chart_->redraw();
  };
  largest_slot_.run({command_job(services_.workspace, results_->call_for("largest"), show),
                     [this](const JobFailure& failure) { fail_the_rest(failure); }});
}

// What was cancelled starts again with the next chart.
void TensorPage::fail_the_rest(const JobFailure& failure) {
  if (failure.kind == JobFailure::Kind::cancelled) started_ = false;
  set_failure(failure);
}

// The page's result is that of the view on show, with the largest values and their finding.
void TensorPage::show_result() {
  if (!results_ || results_->largest() == nullptr) return set_result(nullptr);
  const auto whole = std::make_shared<Result>(*results_->largest());
  const std::string weighted = weighted_statement(services_.model.result(), results_->tensor->view().info(),
                                                  results_->tensor->candidate());
  whole->finding = trim(whole->finding + ' ' + weighted);
  whole->notes = with_origin(results_->tensor->catalog(), results_->tensor->catalog().notes);
  whole->is_partial = !chart_->shown();
  if (chart_->shown()) {
    whole->tables.insert(whole->tables.begin(), chart_->shown()->tables.front());
    append(whole->warnings, chart_->shown()->warnings);
  }
  set_result(whole);
  announce_result(true);
}

void TensorPage::show_largest() {
  patience_.stop();
  show_result();
  if (results_ && results_->largest() != nullptr) return largest_->show_table(*results_->largest());
  largest_->clear();
}

}  // namespace quantscope::ui
