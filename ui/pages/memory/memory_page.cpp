#include "ui/pages/memory/memory_page.h"

#include <QComboBox>
#include <QRegularExpression>
#include <QSplitter>
#include <QTabBar>

#include "ui/charts/chart.h"
#include "ui/charts/stacked_bars_view.h"
#include "ui/pages/adam/optimizer_choice.h"
#include "ui/pages/memory/scenario_controls.h"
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
      optimizers_(new OptimizerChoice),
      projections_(make_tabs("Projection", {"This size", "Projected 10×", "100×", "1,000×"})),
      views_(make_tabs("Charts of the memory", {"Parts", "By context"})),
      to_plan_(make_button({})),
      bars_(new StackedBarsView(services.exporter, "Memory chart")),
      by_context_(new Chart(services.exporter, "Memory by context")),
      table_(new TablePanel(services, make_label("Bytes", "title"), "Memory table")) {
  bound().describe(options_.fields());
  body()->addWidget(make_splitter(Qt::Vertical, {{make_charts(), 64}, {table_, 36}}), 1);
  add_warning({});
  add_notes();
  add_side_card({make_settings(), optimizers_});
  bound().add(field(options_.times), projections_, {"1", "10", "100", "1000"});
  bound().add("chart", views_, {"parts", "context"});
  optimizers_->bind(bound(), options_.optimizers);

  connect(&services.workspace, &Workspace::formats_changed, this, &MemoryPage::list_weights);
  for (const auto change : {&Workspace::source_changed, &Workspace::rules_changed})
    connect(&services.workspace, change, this, &MemoryPage::invalidate);
  connect(optimizers_, &OptimizerChoice::edited, this, &MemoryPage::invalidate);
  connect(projections_, &QTabBar::currentChanged, this, &MemoryPage::invalidate);
  connect(to_plan_, &QPushButton::clicked, this, [this] { Q_EMIT plan_asked_for(budget_); });
}

QWidget* MemoryPage::make_charts() {
  auto* card = new Card;
  card->header()->addWidget(projections_, 1);
  card->header()->addWidget(views_, 1);
  card->header()->addWidget(to_plan_);
  to_plan_->setObjectName("To the plan");
  to_plan_->hide();
  views_->hide();
  card->add_tabbed(views_,
                   {{bars_, bars_->make_menu_button()}, {by_context_, by_context_->make_menu_button()}});
  return card;
}

QWidget* MemoryPage::make_settings() {
  auto* settings = new Settings;
  scenario_ = settings->add(new ScenarioControls(bound(), options_));
  parameters_ = settings->add(bound().add_number(options_.counts));
  parameters_->show_automatic(QString("the open model's"));

  QComboBox* gpu = settings->add_choice(field(options_.gpu_gib));
  for (const int size : kCommonGpuSizes) gpu->addItem(QString("%1 GiB").arg(size));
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
  weights_->set_choices(default_weight_specs(), default_weight_specs());
  list_weights();
  bound().add(field(options_.weights), weights_).by_default(default_weight_specs());

  gradients_ = settings->add_choice(field(options_.gradient_dtype));
  bound().add(field(options_.gradient_dtype), gradients_).by_default({"f32"});

  connect(scenario_, &ScenarioControls::edited, this, &MemoryPage::invalidate);
  connect(parameters_, &NumberControl::edited, this, &MemoryPage::invalidate);
  connect(weights_, &ChoiceButton::edited, this, &MemoryPage::invalidate);
  for (QComboBox* box : {gpu, gradients_})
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
  show_used_controls();
  if (!attempt([this] { start(); })) clear();
}

void MemoryPage::show_used_controls() {
  const auto& source = services_.workspace.source();
  scenario_->offer_scenarios(source && parameters_->text().isEmpty() ? &source->catalog() : nullptr);
  const std::optional<Scenario::Kind> kind = scenario_->kind();
  // In training, the precision and the scenario decide the types.
  weights_->parentWidget()->setVisible(!kind || kind == Scenario::Kind::serve);
  gradients_->parentWidget()->setVisible(!kind);
  optimizers_->setVisible(kind != Scenario::Kind::serve);
  parameters_->setVisible(!kind);
  projections_->setVisible(!kind);
  views_->setVisible(kind.has_value());
  if (!kind) views_->setCurrentIndex(0);
}

void MemoryPage::show_result(const SharedResult& made) {
  set_result(made);
  bars_->show_figure(made->figure("memory"));
  by_context_->show_figure(made->figure("memory-context"));
  table_->show_table(*made);
  const double budget = made->tables.front().table.number(0, "max_weight_bytes");
  budget_ = budget > 0 && scenario_->kind() == Scenario::Kind::serve ? static_cast<Count>(budget) : 0;
  const bool has_weights = budget_ > 0 && services_.workspace.source()->catalog().lack_of_weights.empty();
  to_plan_->setText("Plan for " + qt_text(short_bytes(budget_)));
  to_plan_->setToolTip(has_weights
                           ? "Chooses a format for each tensor, within what the KV cache leaves of this GPU"
                           : "A plan needs the model's weights");
  to_plan_->setEnabled(has_weights);
  to_plan_->setVisible(budget_ > 0);
  announce_result();
}

void MemoryPage::clear() {
  set_result(nullptr);
  bars_->show_data({});
  by_context_->show_data({.placeholder = " "});
  to_plan_->hide();
  table_->clear();
}

void MemoryPage::start() {
  const Workspace& workspace = services_.workspace;
  bound().read_options();
  MemoryOptions asked = options_;
  scenario_->drop_unused(asked);
  if (weights_->parentWidget()->isHidden()) {
    asked.weights.clear();
  } else if (asked.weights.empty()) {
    throw Error("Choose at least one format for the weights.");
  }
  if (asked.scenario) asked.times = {1};
  if (asked.scenario || asked.gradient_dtype == "f32") asked.gradient_dtype.reset();
  if (!asked.scenario && asked.weights == default_weight_specs()) asked.weights.clear();
  if (asked.counts.empty()) {
    if (!workspace.source()) return;
    asked.source = {workspace.source_spec()};
    asked.rules = workspace.rules();
  }
  const auto show = [this](const SharedResult& made, const QString&) { show_result(made); };
  slot_.run(
      {command_job(workspace, std::bind_front(run_memory, asked), show), [this](const JobFailure& failure) {
         clear();
         set_failure(JobFailure{failure.message, JobFailure::Kind::lasting});
       }});
}

}  // namespace quantscope::ui
