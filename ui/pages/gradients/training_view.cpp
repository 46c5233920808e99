#include "ui/pages/gradients/training_view.h"

#include <QLineEdit>
#include <QSplitter>
#include <QTabBar>

#include "ui/charts/chart_group.h"
#include "ui/models/qt_text.h"
#include "ui/pages/text_training_controls.h"
#include "ui/widgets/number_control.h"

namespace quantscope::ui {
namespace {

enum TrainingTask : std::uint8_t { kDigitsTask, kScratchTask, kFineTuningTask };
const Words kTrainingTasks = {"digits", "text", "model"};
const Words kTrainingTables = {"training-summary", "training", "training-by-layer", "training-by-place"};

// These two read a command's arguments. A page's own settings always name the task and the estimators.
TrainingOptions options_in(PageSettings arguments) {
  TrainingOptions options;
  const OptionFields fields = options.fields();
  std::erase_if(arguments, [&](const auto& entry) { return find_field(fields, entry.first) == nullptr; });
  try {
    read_arguments(fields, arguments);
    options.settle();
  } catch (const Error&) {
    return {};
  }
  return options;
}

Words task_in(const PageSettings& arguments) {
  const TrainingOptions options = options_in(arguments);
  return {kTrainingTasks[options.text.model          ? kFineTuningTask
                         : options.problem == "text" ? kScratchTask
                                                     : kDigitsTask]};
}

}  // namespace

TrainingView::TrainingView(Services& services, const EstimatorChoice& choice)
    : RunView("training", TrainingOptions::kCommand, services),
      views_(
          make_tabs("Charts of the training", {"Learning", "Dead and flipping", "By layer", "Oscillation"})),
      rows_(make_tabs("Rows of the table", {"At the end", "Along the way", "Layers", "Between levels"})),
      table_(new TablePanel(services, rows_, "Training table")) {
  table_->colour_rows_by("estimator",
                         [this](const std::string& name) { return estimator_colour(result(), name); });
  body()->addWidget(make_splitter(Qt::Vertical, {{make_charts(), 68}, {table_, 32}}), 1);
  add_warning({});
  add_notes();

  bound().describe(options_.fields());
  choice.bind(
      bound(), options_,
      [](const PageSettings& arguments) { return options_in(arguments).usual_estimators(); }, true);
  add_settings();
  bound().add("charts", views_, {"learning", "weights", "layers", "oscillation"});
  bound().add("rows", rows_, kTrainingTables).implied = [](const PageSettings& arguments) {
    if (arguments.contains("by")) return Words{"training-by-" + last_of(arguments.at("by"))};
    return Words{
        kTrainingTables[arguments.contains("summary") && arguments.at("summary") == Words{"on"} ? 0 : 1]};
  };
  connect(rows_, &QTabBar::currentChanged, this, [this] { draw(false); });
  connect(views_, &QTabBar::currentChanged, this, [this] { draw(false); });
  for (const auto change : {&Workspace::backend_changed, &Workspace::source_changed})
    connect(&services.workspace, change, this, &TrainingView::settings_changed);
}

QWidget* TrainingView::make_charts() {
  Exporter& exporter = services().exporter;
  charts_ = {new ChartGroup(exporter,
                            {{"training-loss", "Loss"},
                             {"training-test-accuracy", "Test accuracy"},
                             {"training-eval-loss", "Held-out loss"}},
                            2),
             new ChartGroup(exporter,
                            {{"training-dead-share", "Dead share"},
                             {"training-flip-rate", "Flip rate"},
                             {"training-oscillation", "Oscillating share"}},
                            3),
             new ChartGroup(exporter,
                            {{"training-layer-dead-share", "Dead share by layer"},
                             {"training-layer-gradient-norm", "Gradient norm by layer"}},
                            2),
             new ChartGroup(exporter,
                            {{"training-places", "Places of all weights"},
                             {"training-oscillating-places", "Places of oscillating weights"}},
                            2)};
  auto* card = new Card;
  card->header()->addWidget(views_, 1);
  std::vector<Card::Tab> tabs;
  tabs.reserve(charts_.size());
  for (ChartGroup* group : charts_) tabs.push_back({group, group->make_menu_button()});
  card->add_tabbed(views_, tabs);
  return card;
}

void TrainingView::add_settings() {
  task_ = settings()->add_choice(
      "Train on", "A small network on handwritten digits, a small Llama from scratch, or the open model",
      {"Digits", "Text, from scratch", "Text, the open model"});
  bound().add("task", task_, kTrainingTasks).implied = task_in;
  add_run_button();
  QComboBox* policy = settings()->add_choice(field(options_.step_policy));
  policy->setCurrentIndex(static_cast<int>(StepPolicy::learned));
  bound().add(field(options_.step_policy), policy);
  add_setting(bound().add_number(options_.settings.step))->show_automatic("auto");
  add_setting(bound().add_number(options_.step_pace));
  NumberControl* input_bits = add_setting(bound().add_number(options_.activation_bits));
  input_bits->show_automatic("Not quantized");
  QComboBox* inputs = add_quantizer_box(*settings(), field(options_.activation_quantizer), {""});
  inputs->lineEdit()->setPlaceholderText("Integers");
  bound().add(field(options_.activation_quantizer), inputs).for_field = [inputs] {
    return inputs->currentText().trimmed().isEmpty() ? Words() : Words{inputs->currentText().toStdString()};
  };
  steps_ = add_setting(bound().add_number(options_.steps));
  options_.seeds = 3;
  NumberControl* seeds = add_setting(bound().add_number(options_.seeds));
  rate_ = add_setting(bound().add_number(options_.rate));
  text_ = settings()->add(new TextTrainingControls(bound(), options_.text));
  show_task();

  connect(task_, &QComboBox::currentIndexChanged, this, [this, seeds](int task) {
    // A seed of a transformer takes a while, and one of a real model gigabytes.
    if (task != kDigitsTask) seeds->set_text("1");
    show_task();
    settings_changed();
  });
  connect(inputs, &QComboBox::currentTextChanged, this, [input_bits](const QString& quantizer) {
    input_bits->show_automatic(quantizer.trimmed().isEmpty() ? QString("Not quantized")
                                                             : QString::number(kMostBits));
  });
  connect(text_, &TextTrainingControls::edited, this, &TrainingView::settings_changed);
  for (const QComboBox* box : {policy, inputs})
    connect(box, &QComboBox::currentTextChanged, this, &TrainingView::settings_changed);
}

void TrainingView::show_task() {
  const bool is_text = task_->currentIndex() != kDigitsTask;
  const bool fine_tunes = task_->currentIndex() == kFineTuningTask;
  const TextTraining usual = usual_text_training(fine_tunes);
  steps_->show_automatic(QString::number(is_text ? usual.usual_steps : TrainingRequest().steps));
  rate_->show_automatic(is_text ? usual.usual_rate : TrainingRequest().rate);
  text_->setVisible(is_text);
  text_->show_for(fine_tunes);
}

RunView::Request TrainingView::request() {
  const Workspace& workspace = services().workspace;
  const int task = task_->currentIndex();
  bound().read_options();
  options_.settings.check();
  AdamSettings{.rate = options_.rate.value_or(0.1)}.check();
  if (task == kFineTuningTask && !workspace.source()) throw Error("Open a language model to fine-tune it.");
  if (task == kDigitsTask) options_.text = {};
  options_.problem = task == kDigitsTask ? std::nullopt : std::optional("text");
  options_.text.model =
      task == kFineTuningTask ? std::optional(SourceSpec{workspace.source_spec()}) : std::nullopt;
  options_.summary = rows_->currentIndex() == 0;
  options_.engine = workspace.engine();
  return {invocation_of(options_),
          std::bind_front(run_ste_train, options_),
          task == kFineTuningTask ? workspace.source() : nullptr,
          options_.engine.backend,
          {0}};
}

void TrainingView::draw(bool is_new_run) {
  for (ChartGroup* group : charts_) {
    if (is_new_run) group->chart(0).reset_view();
  }
  ChartGroup& shown = *charts_[static_cast<std::size_t>(views_->currentIndex())];
  if (!result()) {
    shown.show_placeholder(" ");
    return table_->clear();
  }
  shown.show_figures(result()->figures, true);
  table_->show_table(*result(), kTrainingTables[static_cast<std::size_t>(rows_->currentIndex())]);
}

}  // namespace quantscope::ui
