#include "ui/pages/adam/adam_view.h"

#include <QComboBox>
#include <QRegularExpression>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabBar>

#include "engine/analyses/columns.h"
#include "ui/charts/chart_group.h"
#include "ui/widgets/file_dialogs.h"
#include "ui/widgets/number_control.h"

namespace quantscope::ui {

AdamView::AdamView(Services& services, const OptimizerChoice& choice)
    : RunView("comparison", AdamOptions::kCommand, services),
      figures_(make_tabs("Charts", {"Training", "Moments"})),
      shown_size_(new QComboBox),
      courses_(new ChartGroup(services.exporter,
                              {{"adam-loss", "Loss"},
                               {"adam-test-accuracy", "Test accuracy"},
                               {"adam-drift", "Drift"},
                               {"adam-largest-weight", "Largest weight"},
                               {"adam-lost-v", "Lost v"}},
                              3)),
      moments_(new ChartGroup(
          services.exporter, {{"adam-first-moment", "First moment"}, {"adam-second-moment", "Second moment"}},
          1, ChartGroup::Axes::apart)),
      rows_(make_tabs("Rows of the table", {"Summary", "Along the way"})),
      table_(new TablePanel(services, rows_, "Adam table")) {
  table_->colour_rows_by("optimizer", optimizer_colour);
  finding()->setProperty("role", "");
  body()->addWidget(make_splitter(Qt::Vertical, {{make_chart_card(), 68}, {table_, 32}}), 1);
  add_notes();

  bound().describe(options_.fields());
  choice.bind(bound(), options_.optimizers);
  add_problem_settings();
  add_run_settings();
  show_problem();
  bound().add("size", shown_size_);
  bound().add("charts", figures_, {"training", "moments"});
  bound().add(field(options_.summary), rows_, {"on", "off"});

  connect(rows_, &QTabBar::currentChanged, this, [this] { draw(false); });
  connect(shown_size_, &QComboBox::activated, this, [this] { draw(false); });
  for (const auto change :
       {&Workspace::source_changed, &Workspace::tensor_changed, &Workspace::backend_changed})
    connect(&services.workspace, change, this, &AdamView::settings_changed);
}

void AdamView::add_problem_settings() {
  problem_ = settings()->add_choice(field(options_.problem));
  problem_->setCurrentText("digits");
  description_ = settings()->add(make_paragraph("fine"));
  start_ = settings()->add_choice("Start", "The parameters before the first update",
                                  {"Random", "Selected tensor"});
  gradients_ = settings()->add(make_button("Choose the gradients…"));
  gradients_->setToolTip("A [steps, n] tensor. The start is the tensor that is selected in the list.");
  gradients_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);

  const std::string& source = field(options_.source).name;
  const OptionField& gradients = field(options_.gradients);
  bound().add(field(options_.problem), problem_).implied = [&](const PageSettings& settings) {
    return Words{implied_problem(settings.contains(source), settings.contains(gradients.name))};
  };
  bound().add("start", start_, {"random", "tensor"}).implied = [&](const PageSettings& settings) {
    return Words{settings.contains(source) ? "tensor" : "random"};
  };
  bound().add(
      gradients, [this] { return gradients_file_.empty() ? Words() : Words{gradients_file_}; },
      [this](const Words& paths) { use_gradients(last_of(paths)); });

  for (QComboBox* box : {problem_, start_})
    connect(box, &QComboBox::currentIndexChanged, this, &AdamView::show_problem);
  connect(gradients_, &QPushButton::clicked, this, [this] {
    ask_for_file(this, "The recorded gradients", [this](const std::string& path) { use_gradients(path); });
  });
}

void AdamView::add_run_settings() {
  options_.seeds = 3;
  options_.noise = AdamRequest::kDefaultNoise;
  sizes_ = add_setting(bound().add_number(options_.sizes));
  bound().last().set = [this](const Words& sizes) { sizes_->set_text(qt_text(join(sizes, ", "))); };
  bound().last().for_field = [this] {
    Words sizes;
    // A comma with no space after it belongs to its number.
    for (const QString& typed :
         (sizes_->isHidden() ? "" : sizes_->text()).split(QRegularExpression(",\\s|;"), Qt::SkipEmptyParts))
      sizes.push_back(typed.toStdString());
    return sizes;
  };
  steps_ = add_setting(bound().add_number(options_.steps));
  seeds_ = add_setting(bound().add_number(options_.seeds));
  noise_ = add_setting(bound().add_number(options_.noise));
  bound().last().by_default(field(options_.noise).text());
  AdamSettings& adam = options_.settings;
  for (const double* setting : {&adam.rate, &adam.beta1, &adam.beta2, &adam.epsilon, &adam.decay})
    add_setting(bound().add_number(*setting));
  add_run_button();
}

void AdamView::use_gradients(const std::string& path) {
  gradients_file_ = path;
  gradients_->setText(path.empty() ? "Choose the gradients…" : menu_text("Gradients: " + source_title(path)));
  settings_changed();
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

bool AdamView::starts_from_tensor() const {
  return problem().replays() ||
         (problem().start == ProblemEntry::Start::may_be_loaded && start_->currentIndex() == 1);
}

void AdamView::show_problem() {
  const ProblemEntry& entry = problem();
  description_->setText(qt_text(entry.description) +
                        (entry.replays() ? " The start is the tensor that is selected in the list." : ""));
  start_->parentWidget()->setVisible(entry.start == ProblemEntry::Start::may_be_loaded);
  gradients_->setVisible(entry.replays());
  sizes_->setVisible(entry.has_any_size && !starts_from_tensor());
  seeds_->setVisible(!entry.replays());
  noise_->setVisible(entry.has_noise);
  sizes_->show_automatic(qt_text(join(OptionValue<std::vector<Count>>::text(entry.default_sizes), ", ")));
  steps_->show_automatic(entry.replays() ? "all" : QString::number(entry.default_steps));
  settings_changed();
}

RunView::Request AdamView::request() {
  const Workspace& workspace = services().workspace;
  bound().read_options();
  AdamOptions asked = options_;
  if (starts_from_tensor()) {
    if (!workspace.tensor()) throw Error("Choose the tensor to start from in the list.");
    asked.source = {workspace.source_spec()};
    asked.tensor = workspace.tensor_name();
  }
  if (problem().replays() && !asked.gradients) throw Error("Choose the file of recorded gradients.");
  if (!problem().replays()) asked.gradients.reset();
  if (asked.noise == AdamRequest::kDefaultNoise) asked.noise.reset();
  asked.settings.check();
  asked.engine = workspace.engine();
  return {invocation_of(asked), std::bind_front(run_adam, asked), asked.source ? workspace.source() : nullptr,
          asked.engine.backend};
}

// While a run goes on, its newest size is shown, and when it ends its first.
void AdamView::list_sizes(bool is_new_run) {
  QStringList groups;
  for (const Figure& figure : result()->figures) {
    if (!groups.contains(qt_text(figure.group))) groups.append(qt_text(figure.group));
  }
  const bool has_ended = std::exchange(follows_run_, result()->is_partial) && !result()->is_partial;
  if (!is_new_run && groups.size() == shown_size_->count() && (!has_ended || groups.size() == 1)) return;
  shown_size_->clear();
  for (const QString& group : groups)
    shown_size_->addItem(qt_text(counted(group.toULongLong(), "parameter")), group);
  shown_size_->setCurrentIndex(follows_run_ ? shown_size_->count() - 1 : 0);
  shown_size_->setVisible(groups.size() > 1);
  courses_->chart(0).reset_view();
}

void AdamView::draw(bool is_new_run) {
  if (!result()) {
    shown_size_->clear();
    for (ChartGroup* group : {courses_, moments_}) group->show_placeholder(" ");
    return table_->clear();
  }
  list_sizes(is_new_run);
  const std::string size = shown_size_->currentData().toString().toStdString();
  const QString which = shown_size_->count() > 1 ? "At " + shown_size_->currentText() + ", " : "";
  finding()->setText((result()->is_partial ? "So far, " : which) +
                     qt_text(result()->figure("adam-drift", size).finding));
  courses_->show_figures(result()->figures, true, size);
  moments_->show_figures(result()->figures, false, size);
  if (result()->figure("adam-first-moment", size).name.empty())
    moments_->show_placeholder("The moments are shown when the run has ended.");
  table_->show_table(*result(), rows_->currentIndex() == 0 ? "adam-summary" : "adam");
}

}  // namespace quantscope::ui
