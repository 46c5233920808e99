#include "ui/pages/memory/memory_page.h"

#include <QComboBox>
#include <QRegularExpression>
#include <QSplitter>
#include <QTabBar>

#include "ui/charts/stacked_bars_view.h"
#include "ui/pages/adam/optimizer_choice.h"
#include "ui/state/engine_call.h"
#include "ui/widgets/choice_button.h"
#include "ui/widgets/number_control.h"

namespace quantscope::ui {
namespace {

Words gpu_gib_in(const QString& typed) {
  if (typed.trimmed().isEmpty()) return {};
  const QString number =
      QString(typed).remove(QRegularExpression("gi?b?\\s*$", QRegularExpression::CaseInsensitiveOption));
  if (const std::optional<double> size = parse_typed_number(number)) return {value_text(*size)};
  throw Error("the GPU's size must be in GiB, such as 24, not '" + typed.toStdString() + "'");
}

}  // namespace

MemoryPage::MemoryPage(Services& services)
    : Page("memory", MemoryOptions::kCommand),
      services_(services),
      slot_(services.jobs),
      weights_(new ChoiceButton),
      bars_(new StackedBarsView(services.exporter, "Memory chart")),
      table_(new TablePanel(services, make_label("Bytes", "title"), "Memory table")) {
  bound().describe(options_.fields());
  QTabBar* projections = make_tabs("Projection", {"This size", "Projected 10×", "100×", "1,000×"});
  auto* optimizers = new OptimizerChoice;
  auto* row = new QHBoxLayout;
  row->setSpacing(8);
  row->addWidget(make_splitter(Qt::Vertical, {{make_card(projections, bars_->make_menu_button(), bars_), 70},
                                              {table_, 30}}),
                 1);
  row->addWidget(make_side_card({make_settings(), optimizers}));
  body()->addLayout(row, 1);
  add_notes();
  bound().add(field(options_.times), projections, {"1", "10", "100", "1000"});
  optimizers->bind(bound(), options_.optimizers);

  connect(&services.workspace, &Workspace::formats_changed, this, &MemoryPage::list_weights);
  for (const auto change : {&Workspace::source_changed, &Workspace::rules_changed})
    connect(&services.workspace, change, this, &MemoryPage::invalidate);
  connect(optimizers, &OptimizerChoice::edited, this, &MemoryPage::invalidate);
  connect(projections, &QTabBar::currentChanged, this, &MemoryPage::invalidate);
}

QWidget* MemoryPage::make_settings() {
  auto* settings = new Settings;
  NumberControl* parameters = settings->add(bound().add_number(options_.counts));
  parameters->show_automatic(QString("the open model's"));

  QComboBox* gpu = settings->add_choice(field(options_.gpu_gib));
  for (const int size : {8, 12, 16, 24, 32, 40, 48, 80, 96, 141, 192})
    gpu->addItem(QString("%1 GiB").arg(size));
  gpu->setEditable(true);
  gpu->setCompleter(nullptr);
  gpu->setInsertPolicy(QComboBox::NoInsert);
  gpu->setMaxVisibleItems(16);
  gpu->setCurrentIndex(gpu->findText("24 GiB"));
  bound().add(field(options_.gpu_gib), gpu).for_field = [gpu] { return gpu_gib_in(gpu->currentText()); };

  const QString title = title_of(field(options_.weights));
  weights_->setObjectName(title);
  weights_->setAccessibleName(title);
  lay_out_setting(settings->add(new QWidget), title)->addWidget(weights_, 1);
  weights_->set_choices(options_.weights, options_.weights);
  list_weights();
  bound().add(field(options_.weights), weights_);

  QComboBox* gradients = settings->add_choice(field(options_.gradient_dtype));
  bound().add(field(options_.gradient_dtype), gradients);

  connect(parameters, &NumberControl::edited, this, &MemoryPage::invalidate);
  connect(weights_, &ChoiceButton::edited, this, &MemoryPage::invalidate);
  for (QComboBox* box : {gpu, gradients})
    connect(box, &QComboBox::currentTextChanged, this, &MemoryPage::invalidate);
  return settings;
}

// A format that is added to the workspace is one that the user wants to see.
void MemoryPage::list_weights() {
  Words specs = plain_weight_types();
  Words chosen = weights_->chosen();
  for (const Format& format : services_.workspace.formats()) {
    if (std::ranges::count(specs, format.spec) == 0) specs.push_back(format.spec);
    if (!listed_.empty() && std::ranges::count(listed_, format.spec) == 0) chosen.push_back(format.spec);
  }
  listed_ = specs;
  weights_->set_choices(specs, chosen);
  invalidate();
}

void MemoryPage::refresh() {
  slot_.clear();
  if (!attempt([this] { start(); })) clear();
}

void MemoryPage::clear() {
  set_result(nullptr);
  bars_->show_data({});
  table_->clear();
}

void MemoryPage::start() {
  const Workspace& workspace = services_.workspace;
  bound().read_options();
  if (options_.weights.empty()) throw Error("Choose at least one format for the weights.");
  MemoryOptions asked = options_;
  if (asked.counts.empty()) {
    if (!workspace.source()) return;
    asked.source = {workspace.source_spec()};
    asked.rules = workspace.rules();
  }
  const auto show = [this](const SharedResult& made, const QString&) {
    set_result(made);
    bars_->show_figure(made->figure("memory"));
    table_->show_table(*made);
    announce_result();
  };
  slot_.run(
      {command_job(workspace, std::bind_front(run_memory, asked), show), [this](const JobFailure& failure) {
         clear();
         set_failure(JobFailure{failure.message, JobFailure::Kind::lasting});
       }});
}

}  // namespace quantscope::ui
