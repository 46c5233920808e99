#include "ui/pages/adam/adam_view.h"

#include <QRegularExpression>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabBar>

#include "engine/analyses/columns.h"
#include "engine/checkpoints/open_source.h"
#include "engine/core/error.h"
#include "engine/core/quantities.h"
#include "ui/charts/chart_group.h"
#include "ui/pages/adam/adam_figures.h"
#include "ui/state/engine_call.h"
#include "ui/widgets/file_dialogs.h"
#include "ui/widgets/number_control.h"
#include "ui/widgets/table_panel.h"

namespace quantscope::ui {
namespace {

struct AdamField {
  const char* title;
  const char* help;
  const char* option;
  double AdamSettings::* member;
};

constexpr auto kAdamFields = std::to_array<AdamField>({
    {"Rate", "The learning rate", "--lr", &AdamSettings::rate},
    {"β₁", "How much of m a step keeps", "--beta1", &AdamSettings::beta1},
    {"β₂", "How much of v a step keeps", "--beta2", &AdamSettings::beta2},
    {"ε", "Added to the root of v", "--eps", &AdamSettings::epsilon},
    {"Decay", "Decoupled weight decay, as in AdamW", "--weight-decay", &AdamSettings::decay},
});

}  // namespace

AdamView::AdamView(Services& services, const OptimizerChoice& choice)
    : RunView("comparison", "adam", services.jobs),
      services_(services),
      choice_(choice),
      figures_(make_tabs("Charts", {"Training", "Moments"})),
      shown_size_(new QComboBox),
      courses_(new ChartGroup(services.exporter, adam_chart_names(), 3)),
      moments_(new ChartGroup(services.exporter, moment_chart_names(), 1, ChartGroup::Axes::apart)),
      rows_(make_tabs("Rows of the table", {"Summary", "Along the way"})),
      table_(new TablePanel(services, rows_, "Adam table")),
      credit_(make_paragraph("fine")) {
  add_problem_settings();
  for (const AdamField& field : kAdamFields)
    adam_.push_back(add_setting(
        new NumberControl(field.title, field.help, QString::number(AdamSettings().*field.member))));
  add_run_button();
  table_->colour_rows_by("optimizer", optimizer_colour);
  finding()->setProperty("role", "");
  body()->addWidget(make_splitter(Qt::Vertical, {{make_chart_card(), 68}, {table_, 32}}), 1);
  credit_->setObjectName("notes");
  body()->addWidget(credit_);
  show_problem();
  bind_controls();

  connect(rows_, &QTabBar::currentChanged, this, &AdamView::show_result);
  connect(shown_size_, &QComboBox::activated, this, &AdamView::show_result);
  for (const auto change :
       {&Workspace::source_changed, &Workspace::tensor_changed, &Workspace::backend_changed})
    connect(&services.workspace, change, this, &AdamView::settings_changed);
}

void AdamView::add_problem_settings() {
  QStringList names;
  for (const ProblemEntry& entry : problem_registry()) names.append(qt_text(entry.name));
  problem_ = settings()->add_choice("Problem", "What the optimizers are compared on", names);
  problem_->setCurrentText("digits");
  description_ = settings()->add(make_paragraph("fine"));
  start_ = settings()->add_choice("Start", "The parameters before the first update",
                                  {"Random", "Selected tensor"});
  gradients_ = settings()->add(make_button("Choose the gradients…"));
  gradients_->setToolTip("A [steps, n] tensor. The start is the tensor that is selected in the list.");
  gradients_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  sizes_ = add_setting(new NumberControl("Parameters", "One or more sizes, such as 50k, 4M", ""));
  steps_ = add_setting(new NumberControl("Updates", "Left empty, the problem's own number", ""));
  seeds_ = add_setting(new NumberControl("Seeds", "Runs of each optimizer. The bands span them.", "3"));
  noise_ = add_setting(new NumberControl("Noise", "The deviation of the noise on the gradient",
                                         QString::number(AdamOptions::kDefaultNoise)));
  for (QComboBox* box : {problem_, start_})
    connect(box, &QComboBox::currentIndexChanged, this, &AdamView::show_problem);
  connect(gradients_, &QPushButton::clicked, this, [this] {
    ask_for_file(this, "The recorded gradients",
                 [this](const QString& path) { use_gradients(path.toStdString()); });
  });
}

void AdamView::use_gradients(const std::string& path) {
  gradients_file_ = path;
  gradients_->setText(path.empty() ? "Choose the gradients…" : menu_text("Gradients: " + source_title(path)));
  settings_changed();
}

void AdamView::bind_controls() {
  choice_.bind(bound());
  bound().add("--problem", problem_).implied = [](const PageSettings& settings) {
    return Words{implied_problem(settings.contains("SOURCE"), settings.contains("--gradients"))};
  };
  bound().add("start", start_, {"random", "tensor"}).implied = [](const PageSettings& settings) {
    return Words{settings.contains("SOURCE") ? "tensor" : "random"};
  };
  bound().add(
      "--gradients", [this] { return gradients_file_.empty() ? Words() : Words{gradients_file_}; },
      [this](const Words& paths) { use_gradients(last_of(paths)); });
  bound().add("--params", sizes_).set = [this](const Words& sizes) {
    sizes_->set_text(qt_text(join(sizes, ", ")));
  };
  bound().add("--steps", steps_);
  bound().add("--seeds", seeds_).by_default({"1"});
  bound().add("--noise", noise_);
  for (std::size_t i = 0; i < kAdamFields.size(); ++i) bound().add(kAdamFields[i].option, adam_[i]);
  bound().add("size", shown_size_).reported();
  bound().add("charts", figures_, {"training", "moments"}).reported();
  bind_summary(bound(), rows_);
}

QWidget* AdamView::make_chart_card() {
  figures_->setTabToolTip(
      0, qt_text("Drift: " + column("drift").help + ".\nLost v: " + column("v_zero_share").help + "."));
  figures_->setTabToolTip(
      1,
      "The 32-bit run's last m and v in its largest tensor, under the levels that each codec has for them");
  shown_size_->setObjectName("Size shown");
  shown_size_->setAccessibleName("Size shown");
  shown_size_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  auto* stack = new QStackedWidget;
  auto* card = new Card;
  card->header()->addWidget(figures_, 1);
  card->header()->addWidget(shown_size_);
  shown_size_->hide();
  for (ChartGroup* group : {courses_, moments_}) {
    const int index = stack->addWidget(group);
    QWidget* save = group->make_menu_button();
    card->header()->addWidget(save);
    save->setVisible(index == 0);
    connect(figures_, &QTabBar::currentChanged, save,
            [save, index](int current) { save->setVisible(current == index); });
  }
  card->body()->addWidget(stack, 1);
  connect(figures_, &QTabBar::currentChanged, stack, &QStackedWidget::setCurrentIndex);
  return card;
}

const ProblemEntry& AdamView::problem() const {
  return problem_registry()[static_cast<std::size_t>(problem_->currentIndex())];
}

void AdamView::show_problem() {
  const ProblemEntry& entry = problem();
  const bool may_load = entry.start == ProblemEntry::Start::may_be_loaded;
  description_->setText(qt_text(entry.description) +
                        (entry.replays() ? " The start is the tensor that is selected in the list." : ""));
  start_->parentWidget()->setVisible(may_load);
  gradients_->setVisible(entry.replays());
  sizes_->setVisible(entry.has_any_size && (!may_load || start_->currentIndex() != 1));
  seeds_->setVisible(!entry.replays());
  noise_->setVisible(entry.has_noise);
  QStringList sizes;
  for (const Count size : entry.default_sizes) sizes.append(QString::number(size));
  sizes_->show_automatic(sizes.join(", "));
  steps_->show_automatic(entry.replays() ? "all" : QString::number(entry.default_steps));
  settings_changed();
}

AdamOptions AdamView::options(CommandArguments& command) const {
  const Workspace& workspace = services_.workspace;
  AdamOptions options{
      .problem = &problem(), .optimizers = choice_.optimizers(), .wants_times = true, .wants_picture = true};
  if (problem().replays() || (!start_->parentWidget()->isHidden() && start_->currentIndex() == 1)) {
    if (!workspace.tensor()) throw Error("Choose the tensor to start from in the list.");
    options.start = {workspace.source(), *workspace.tensor()};
    command.push_back(workspace.source_spec());
    add_option(command, "--tensor", options.start->info().name);
  }
  add_option(command, "--problem", problem().name);
  add_optimizer_options(command, options.optimizers);
  if (problem().replays() && gradients_file_.empty()) throw Error("Choose the file of recorded gradients.");
  if (problem().replays()) add_option(command, "--gradients", gradients_file_);
  // A comma with no space after it belongs to its number.
  for (const QString& typed :
       (sizes_->isHidden() ? "" : sizes_->text()).split(QRegularExpression(",\\s|;"), Qt::SkipEmptyParts))
    add_option(command, "--params",
               std::to_string(options.sizes.emplace_back(parse_parameter_count(typed.toStdString()))));
  if (!steps_->text().isEmpty())
    add_option(command, "--steps", std::to_string(options.steps.emplace(steps_->count())));
  if (!seeds_->isHidden()) add_option(command, "--seeds", std::to_string(options.seeds = seeds_->count()));
  if (!noise_->isHidden())
    add_number(command, "--noise", options.noise = noise_->value(), AdamOptions::kDefaultNoise);
  for (std::size_t i = 0; i < kAdamFields.size(); ++i) {
    const auto member = kAdamFields[i].member;
    add_number(command, kAdamFields[i].option, options.settings.*member = adam_[i]->value(),
               AdamSettings().*member);
  }
  options.settings.check();
  add_backend_option(command, workspace);
  return options;
}

RunView::Request AdamView::request() {
  CommandArguments command = {"adam"};
  const AdamOptions asked = options(command);
  return {command,
          [=, this, file = gradients_file_, backend = services_.workspace.backend()](const JobContext& job) {
            AdamOptions live = asked;
            if (live.problem->replays()) live.gradients = only_tensor_of(open_source(file));
            EngineCall call(backend, {}, job.control);
            const auto delivery = [&](const AdamResult& so_far, bool is_last) -> Delivery {
              const Count runs = so_far.shown_optimizers * so_far.sizes.size() * live.seeds;
              return [this, so_far, is_last, command, inputs = input_files(live),
                      summary = call.summary(qt_text(counted(runs, "run")))] {
                set_summary(summary);
                accept(so_far, command, inputs);
                if (is_last) Q_EMIT run_finished(std::make_shared<const SavedRun>(SavedRun{so_far}));
              };
            };
            live.on_progress = [&, pacer = Pacer(100)](const AdamResult& so_far) mutable {
              if (pacer.is_due()) job.deliver(delivery(so_far, false));
            };
            return delivery(compare_optimizers(live, call.execution()), true);
          },
          asked.start ? asked.start->source : nullptr};
}

void AdamView::draw_saved(const SavedRun* run, const CommandArguments& command) {
  result_.reset();
  shown_size_->clear();
  if (run != nullptr) return accept(std::get<AdamResult>(run->data), command, {});
  finding()->clear();
  for (ChartGroup* group : {courses_, moments_}) group->show_placeholder(" ");
  table_->show_table({});
}

void AdamView::accept(const AdamResult& result, const CommandArguments& command, const Paths& inputs) {
  const bool is_same_run = command == command_ && (!result.is_complete || result.sizes.size() <= 1) &&
                           shown_size_->count() == static_cast<int>(result.sizes.size());
  result_ = result;
  command_ = command;
  inputs_ = inputs;
  if (!is_same_run) {
    shown_size_->clear();
    for (const SizeComparison& size : result.sizes)
      shown_size_->addItem(qt_text(counted(size.parameters, "parameter")), qulonglong{size.parameters});
    shown_size_->setCurrentIndex(result.is_complete ? 0 : shown_size_->count() - 1);
    shown_size_->setVisible(shown_size_->count() > 1);
    courses_->chart(0).reset_view();
  }
  credit_->setText(result.problem->name == "digits" ? kDigitsCredit : "");
  credit_->setVisible(!credit_->text().isEmpty());
  show_result();
}

void AdamView::show_result() {
  if (!result_) return;
  const AdamResult& result = *result_;
  const SizeComparison& size = result.sizes[static_cast<std::size_t>(shown_size_->currentIndex())];
  const QString which = result.sizes.size() > 1 ? "At " + shown_size_->currentText() + ", " : "";
  finding()->setText((result.is_complete ? which : "So far, ") +
                     qt_text(join(adam_verdicts(result, size), "\n")));
  const QString caption = qt_text(result.problem->name + " · " + counted(size.parameters, "parameter"));
  courses_->set_caption(caption, "adam");
  moments_->set_caption(caption, "adam");
  courses_->show_data(adam_charts(result, size), true);
  if (size.picture) moments_->show_data(moment_charts(*size.picture), false);
  if (!size.picture) moments_->show_placeholder("The moments are shown when the run has ended.");
  const bool is_summary = rows_->currentIndex() == 0;
  TablePanel::Content content{.table = is_summary ? adam_summary_table(result) : adam_table(result),
                              .file_stem = is_summary ? "adam-summary" : "adam",
                              .command = command_,
                              .inputs = inputs_,
                              .is_partial = !result.is_complete};
  if (is_summary) content.command.emplace_back("--summary");
  table_->show_table(std::move(content));
}

}  // namespace quantscope::ui
