#include "ui/pages/memory/memory_page.h"

#include <QRegularExpression>
#include <QSplitter>
#include <QTabBar>

#include "engine/core/error.h"
#include "engine/core/quantities.h"
#include "ui/charts/stacked_bars.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/choice_button.h"
#include "ui/widgets/number_control.h"
#include "ui/widgets/table_panel.h"

namespace quantscope::ui {
namespace {

constexpr auto kProjections = std::to_array<Count>({1, 10, 100, 1000});
constexpr std::array kGradientTypes = {DType::f32, DType::bf16, DType::f16};

StackedBarData memory_bars(const MemoryResult& result) {
  const auto largest = static_cast<double>(std::ranges::max(result.uses, {}, &MemoryUse::total).total());
  const std::array units = {"kB", "MB", "GB", "TB", "PB"};
  const int power = std::clamp(static_cast<int>(std::log10(largest) / 3), 1, 5);
  const double unit = std::pow(1000, power);
  const Count times = result.uses[0].times;
  StackedBarData data{
      .unit = units[static_cast<std::size_t>(power - 1)],
      .describe =
          [unit](double length) {
            return qt_text(short_bytes(static_cast<Count>(std::min(length * unit, 1e19))));
          },
      .title = times > 1 ? qt_text("Projected to " + with_thousands(times) + "×, without activations")
                         : "Memory without activations"};
  if (result.gpu_gib) {
    data.limit = *result.gpu_bytes() / unit;
    data.limit_name = QString("%1 GiB GPU").arg(*result.gpu_gib);
  }
  for (const MemoryUse& use : result.uses) data.bars.append(qt_text(use.weights + " · " + use.optimizer));
  for (const auto& [name, colour, bytes] : {std::tuple("Weights", 7U, &MemoryUse::weight_bytes),
                                            std::tuple("Gradients", 5U, &MemoryUse::gradient_bytes),
                                            std::tuple("Optimizer state", 4U, &MemoryUse::state_bytes)}) {
    Series& part =
        data.parts.emplace_back(Series{.name = name, .kind = Series::Kind::bars, .colour = colour});
    for (const MemoryUse& use : result.uses)
      part.points.emplace_back(0, static_cast<double>(use.*bytes) / unit);
  }
  return data;
}

std::optional<double> gpu_gib_in(const QString& typed) {
  const QString number =
      QString(typed).remove(QRegularExpression("gi?b?\\s*$", QRegularExpression::CaseInsensitiveOption));
  if (typed.trimmed().isEmpty()) return std::nullopt;
  if (const std::optional<double> size = parse_typed_number(number)) return size;
  throw Error("the GPU's size must be in GiB, such as 24, not '" + typed.toStdString() + "'");
}

}  // namespace

MemoryPage::MemoryPage(Services& services)
    : Page("memory", "memory"),
      services_(services),
      slot_(services.jobs),
      weights_(new ChoiceButton),
      optimizers_(new OptimizerChoice),
      projections_(make_tabs("Projection", {"This size", "Projected 10×", "100×", "1,000×"})),
      bars_(new StackedBars(services.exporter, "Memory chart")),
      table_(new TablePanel(services, make_label("Bytes", "title"), "Memory table")),
      notes_(make_paragraph("fine")) {
  notes_->setObjectName("notes");
  auto* row = new QHBoxLayout;
  row->setSpacing(8);
  row->addWidget(make_splitter(Qt::Vertical, {{make_card(projections_, bars_->make_menu_button(), bars_), 70},
                                              {table_, 30}}),
                 1);
  row->addWidget(make_side_card({make_settings(), optimizers_}));
  body()->addLayout(row, 1);
  body()->addWidget(notes_);
  weights_->set_choices(default_weight_specs(), default_weight_specs());
  list_weights();
  bound().add("--params", parameters_);
  bound().add("--card-gib", gpu_).by_default({""});
  bound().add("--format", weights_);
  bound().add("--gradient-dtype", gradients_);
  bound().add("--times", projections_, {"1", "10", "100", "1000"});
  optimizers_->bind(bound());

  connect(&services.workspace, &Workspace::formats_changed, this, &MemoryPage::list_weights);
  for (const auto change : {&Workspace::source_changed, &Workspace::rules_changed})
    connect(&services.workspace, change, this, &MemoryPage::invalidate);
  connect(parameters_, &NumberControl::edited, this, &MemoryPage::invalidate);
  for (QComboBox* box : {gpu_, gradients_})
    connect(box, &QComboBox::currentTextChanged, this, &MemoryPage::invalidate);
  connect(weights_, &ChoiceButton::edited, this, &MemoryPage::invalidate);
  connect(optimizers_, &OptimizerChoice::edited, this, &MemoryPage::invalidate);
  connect(projections_, &QTabBar::currentChanged, this, &MemoryPage::invalidate);
}

QWidget* MemoryPage::make_settings() {
  auto* settings = new Settings;
  parameters_ = settings->add(
      new NumberControl("Parameters", "A count such as 7B or 350M. Left empty, the open model's.", ""));
  parameters_->show_automatic(QString("the open model's"));
  QStringList gpus;
  for (const int size : {8, 12, 16, 24, 32, 40, 48, 80, 96, 141, 192})
    gpus.append(QString("%1 GiB").arg(size));
  gpu_ = settings->add_choice("GPU", "The GPU's memory. A GPU that is sold as 24 GB has 24 GiB.", gpus);
  gpu_->setEditable(true);
  gpu_->setCompleter(nullptr);
  gpu_->setInsertPolicy(QComboBox::NoInsert);
  gpu_->setMaxVisibleItems(16);
  gpu_->setCurrentIndex(gpu_->findText("24 GiB"));
  weights_->setObjectName("Weights");
  weights_->setAccessibleName("Weights");
  lay_out_setting(settings->add(new QWidget), "Weights")->addWidget(weights_, 1);
  QStringList types;
  for (const DType dtype : kGradientTypes) types.append(qt_text(name_of(dtype)));
  gradients_ = settings->add_choice("Gradients", "The type that gradients are kept in", types);
  return settings;
}

// A format that is added to the workspace is one that the user wants to see.
void MemoryPage::list_weights() {
  std::vector<std::string> specs = plain_weight_types();
  std::vector<std::string> chosen = weights_->chosen();
  for (const Format& format : services_.workspace.own_formats()) {
    if (std::ranges::count(specs, format.spec) == 0) specs.push_back(format.spec);
    if (!listed_.empty() && std::ranges::count(listed_, format.spec) == 0) chosen.push_back(format.spec);
  }
  listed_ = specs;
  weights_->set_choices(specs, chosen);
  invalidate();
}

void MemoryPage::refresh() {
  slot_.clear();
  if (services_.workspace.source() || !parameters_->text().isEmpty()) {
    if (!attempt([this] { start(); })) clear();
  }
}

void MemoryPage::clear() {
  finding()->clear();
  bars_->show_data({});
  table_->show_table({});
}

void MemoryPage::start() {
  const Workspace& workspace = services_.workspace;
  MemoryOptions options{.weights = weights_->chosen(),
                        .optimizers = optimizers_->optimizers(),
                        .gradients = kGradientTypes[static_cast<std::size_t>(gradients_->currentIndex())],
                        .times = {kProjections[static_cast<std::size_t>(projections_->currentIndex())]},
                        .gpu_gib = gpu_gib_in(gpu_->currentText())};
  if (options.weights.empty()) throw Error("Choose at least one format for the weights.");
  CommandArguments command = {"memory"};
  if (parameters_->text().isEmpty()) {
    options.source = workspace.source();
    options.rules = workspace.rules();
    command.push_back(workspace.source_spec());
    add_selection_options(command, options.rules);
    add_axis_options(command, options.rules);
  } else {
    options.counts = {parse_parameter_count(parameters_->text().toStdString())};
    add_option(command, "--params", std::to_string(options.counts[0]));
  }
  for (const std::string& spec : options.weights) add_option(command, "--format", spec);
  add_optimizer_options(command, options.optimizers);
  if (options.gradients != DType::f32)
    add_option(command, "--gradient-dtype", std::string(name_of(options.gradients)));
  if (options.times[0] > 1) add_option(command, "--times", std::to_string(options.times[0]));
  add_number(command, "--card-gib", options.gpu_gib);
  slot_.run({[=, this](const JobContext&) -> Delivery {
               return [this, command, result = project_memory(options)] { show_result(result, command); };
             },
             [this](const JobFailure& failure) {
               clear();
               set_failure(JobFailure{failure.message, JobFailure::Kind::lasting});
             }});
}

void MemoryPage::show_result(const MemoryResult& result, const CommandArguments& command) {
  finding()->setText(qt_text(memory_finding(result)));
  notes_->setText(name_text(join(texts_of(result.notes), " ")));
  bars_->set_caption(qt_text("Training " + parameters_text(result.uses[0].parameters) + " parameters"),
                     "memory");
  bars_->show_data(memory_bars(result));
  table_->show_table({memory_table(result), "memory", command});
}

}  // namespace quantscope::ui
