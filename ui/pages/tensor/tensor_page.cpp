#include "ui/pages/tensor/tensor_page.h"

#include <QComboBox>
#include <QSplitter>
#include <algorithm>

#include "engine/core/error.h"
#include "ui/pages/tensor/tensor_chart_panel.h"
#include "ui/pages/tensor/tensor_heat_panel.h"
#include "ui/state/engine_call.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/format_picker.h"
#include "ui/widgets/table_panel.h"

namespace quantscope::ui {
namespace {

constexpr std::size_t kMostRemembered = 12;

QString facts_of(const TensorView& view) {
  const TensorInfo& info = view.info();
  QStringList facts = {qt_text(shape_text(info.shape)), qt_text(info.stored_type),
                       qt_text(counted(view.rows(), "row") + " of " + with_thousands(view.columns()))};
  if (view.axis() != 0) facts.append(QString("output axis %1").arg(view.axis()));
  return facts.join(" · ");
}

}  // namespace

TensorPage::TensorPage(Services& services)
    : Page("tensor", "inspect"),
      services_(services),
      largest_slot_(services.jobs),
      name_(make_label({}, "heading")),
      facts_(make_label({}, "muted")),
      warning_(new Banner("warning", "Find a better format")),
      chart_(new TensorChartPanel(services)),
      heat_(new TensorHeatPanel(services)),
      largest_(new TablePanel(services, make_label("Largest values", "title"), "Largest values")) {
  add_heading();
  chart_->bind(bound());
  heat_->bind(bound());
  body()->addWidget(warning_);
  QSplitter* figures = make_splitter(Qt::Horizontal, {{chart_, 57}, {heat_, 43}});
  QSplitter* tables = make_splitter(Qt::Horizontal, {{&chart_->table(), 50}, {largest_, 50}});
  body()->addWidget(make_splitter(Qt::Vertical, {{figures, 62}, {tables, 38}}), 1);

  const Workspace* workspace = &services.workspace;
  connect(workspace, &Workspace::source_changed, this, [this] { recent_.clear(); });
  for (const auto change :
       {&Workspace::source_changed, &Workspace::tensor_changed, &Workspace::formats_changed,
        &Workspace::current_format_changed, &Workspace::rules_changed, &Workspace::backend_changed}) {
    connect(workspace, change, this, &TensorPage::invalidate);
  }
  connect(&services.model, &ModelRun::changed, this, [this] {
    if (!patience_.isActive()) show_finding();
  });
  connect(chart_, &TensorChartPanel::drawn, this, &TensorPage::start_the_rest);
  connect(chart_, &TensorChartPanel::failed, this, [this](const JobFailure& failure) {
    if (!started_) heat_->show_tensor(nullptr);
    set_failure(failure);
  });
  connect(heat_, &TensorHeatPanel::failed, this, &TensorPage::set_failure);
  connect(largest_, &TablePanel::row_activated, this, [this](std::size_t row) {
    const std::vector<LargeValue>* values = results_ ? results_->largest() : nullptr;
    if (values != nullptr) heat_->zoom_to_value((*values)[row].row, (*values)[row].column);
  });
  connect(warning_, &Banner::acted, this, &TensorPage::remedy_asked_for);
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
  body()->insertLayout(0, heading);
}

TablePanel& TensorPage::main_table() const {
  return chart_->table();
}

std::shared_ptr<TensorResults> TensorPage::results_for(std::size_t tensor) {
  const Workspace& workspace = services_.workspace;
  // The command spells out everything on which the results depend.
  const CommandArguments command =
      inspect_arguments(workspace, workspace.source()->catalog().tensors[tensor]);
  const auto known = std::find_if(recent_.begin(), recent_.end(), [&](const auto& r) {
    return r->command == command &&
           r->tensor->format().counterpart == workspace.formats().front().counterpart;
  });
  if (known != recent_.end()) return *known;
  const auto inspected = std::make_shared<const InspectedTensor>(
      workspace.source(), tensor, workspace.rules(), workspace.formats()[workspace.current_format()]);
  const QString caption = source_title(workspace.source_spec()) + " · " +
                          name_text(inspected->view().info().name) + " · " +
                          qt_text(inspected->format().spec);
  if (recent_.size() == kMostRemembered) recent_.pop_front();
  return recent_.emplace_back(
      std::make_shared<TensorResults>(TensorResults{inspected, workspace.backend(), command, caption}));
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
    if (tensor) results_ = results_for(*tensor);
  } catch (const Error& failure) {
    set_failure(JobFailure{qt_text(failure.what()), JobFailure::Kind::lasting});
  }
  facts_->setText(results_ ? facts_of(results_->tensor->view()) : QString());
  set_summary(results_ ? results_->summary : QString());
  if (results_ && results_->largest() == nullptr) {
    patience_.start(kPatienceMilliseconds);
  } else {
    show_largest();
  }
  heat_->show_tensor(results_);
  chart_->show_tensor(results_);
}

void TensorPage::start_the_rest() {
  set_summary(results_->summary);
  if (std::exchange(started_, true)) return;
  // Another chart may have failed before this one, and cleared the map.
  if (!error().isEmpty()) heat_->show_tensor(results_);
  set_failure(std::nullopt);
  heat_->start();
  if (results_->largest() != nullptr) return;
  const auto work = [this, tensor = results_->tensor,
                     backend = results_->backend](const JobContext& job) -> Delivery {
    EngineCall call(backend, view_work(*tensor, "largest"), job.control);
    auto result =
        std::make_shared<const ViewResult>(inspect(*tensor, "largest", std::nullopt, call.execution()));
    return [this, result,
            found = tensor_finding(tensor->format(), tensor->metrics(call.execution()),
                                   std::get<std::vector<LargeValue>>(result->data))] {
      results_->views["largest"] = result;
      results_->finding = found;
      show_largest();
      chart_->redraw();
    };
  };
  largest_slot_.run({work, [this](const JobFailure& failure) { set_failure(failure); }});
}

void TensorPage::show_finding() {
  if (!results_ || results_->largest() == nullptr) return finding()->clear();
  const std::string weighted = weighted_statement(services_.model.result(), results_->tensor->view().info(),
                                                  results_->tensor->format());
  finding()->setText(qt_text(trim(results_->finding.statement + ' ' + weighted)));
}

void TensorPage::show_largest() {
  patience_.stop();
  const bool is_known = results_ && results_->largest() != nullptr;
  show_finding();
  warning_->set_text(is_known ? qt_text(results_->finding.warning) : QString());
  largest_->show_table(is_known
                           ? TablePanel::Content{results_->views["largest"]->table, "largest",
                                                 results_->command_for("largest"),
                                                 services_.workspace.colour_of(results_->tensor->format())}
                           : TablePanel::Content{});
}

}  // namespace quantscope::ui
