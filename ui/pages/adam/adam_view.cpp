#include "ui/pages/adam/adam_view.h"

#include <QComboBox>
#include <QRegularExpression>
#include <QSplitter>
#include <QTabBar>

#include "engine/model/language_model.h"
#include "ui/models/qt_text.h"
#include "ui/pages/adam/adam_charts.h"
#include "ui/pages/text_training_controls.h"
#include "ui/widgets/file_dialogs.h"
#include "ui/widgets/number_control.h"

namespace quantscope::ui {
namespace {

const Words kAdamTables = {"adam-summary", "adam", "adam-by-role", "adam-by-layer", "adam-by-tensor"};

}  // namespace

AdamView::AdamView(Services& services, const OptimizerChoice& choice)
    : RunView("comparison", AdamOptions::kCommand, services),
      choice_(choice),
      shown_size_(new QComboBox),
      charts_(new AdamCharts(services.exporter, bound(), shown_size_)),
      rules_(OptimizerChoice::make_rule_button()),
      rows_(make_tabs("Rows of the table", {"Summary", "Along the way", "Roles", "Layers", "Tensors"})),
      table_(new TablePanel(services, rows_, "Adam table")) {
  table_->colour_rows_by("optimizer", optimizer_colour);
  finding()->setProperty("role", "");
  shown_size_->setObjectName("Size shown");
  shown_size_->setAccessibleName("Size shown");
  shown_size_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  shown_size_->hide();
  charts_->header()->insertWidget(1, rules_);
  body()->addWidget(make_splitter(Qt::Vertical, {{charts_, 66}, {table_, 34}}), 1);
  add_warning({});
  add_notes();

  bound().describe(options_.fields());
  choice.bind(bound(), options_.optimizers);
  add_problem_settings();
  add_run_settings();
  show_problem();
  bound().add("size", shown_size_);
  bound().add("rows", rows_, kAdamTables).implied = [](const PageSettings& arguments) {
    if (arguments.contains("by")) return Words{"adam-by-" + last_of(arguments.at("by"))};
    return Words{
        kAdamTables[arguments.contains("summary") && arguments.at("summary") == Words{"on"} ? 0 : 1]};
  };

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
  add_run_button();
  start_ = settings()->add_choice("Start", "The parameters before the first update",
                                  {"Random", "Selected tensor"});
  network_ = settings()->add_choice("Model", "What is trained on the text",
                                    {"A new, small Llama", "The open model"});
  text_ = settings()->add(new TextTrainingControls(bound(), options_.text));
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
  bound().add("network", network_, {"new", "open"}).implied = [&](const PageSettings& settings) {
    return Words{settings.contains(source) ? "open" : "new"};
  };
  bound().add(
      gradients, [this] { return gradients_file_.empty() ? Words() : Words{gradients_file_}; },
      [this](const Words& paths) { use_gradients(last_of(paths)); });

  for (QComboBox* box : {problem_, start_, network_})
    connect(box, &QComboBox::currentIndexChanged, this, &AdamView::show_problem);
  // A seed of a transformer takes a while, and one of a real model gigabytes.
  connect(problem_, &QComboBox::currentIndexChanged, this, [this] {
    if (problem().is_text()) seeds_->set_text("1");
  });
  connect(text_, &TextTrainingControls::edited, this, &AdamView::settings_changed);
  connect(gradients_, &QPushButton::clicked, this, [this] {
    ask_for_file(this, "The recorded gradients", [this](const std::string& path) { use_gradients(path); });
  });
}

void AdamView::prepare_for_start() {
  const auto& source = services().workspace.source();
  if (!source || !run_obstacle(source->catalog()).empty()) return;
  problem_->setCurrentText("text");
  network_->setCurrentIndex(1);
  hold(
      "This fine-tunes the open model once for each optimizer, which can take many minutes and several GB of "
      "memory. Choose your own text and settings first.");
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
  rate_ = add_setting(bound().add_number(options_.rate));
  AdamSettings& adam = options_.settings;
  for (const double* setting : {&adam.beta1, &adam.beta2, &adam.epsilon, &adam.decay})
    add_setting(bound().add_number(*setting));
}

void AdamView::use_gradients(const std::string& path) {
  gradients_file_ = path;
  gradients_->setText(path.empty() ? "Choose the gradients…" : menu_text("Gradients: " + source_title(path)));
  settings_changed();
}

const ProblemEntry& AdamView::problem() const {
  return problem_registry()[static_cast<std::size_t>(problem_->currentIndex())];
}

bool AdamView::starts_from_tensor() const {
  return problem().replays() ||
         (problem().start == ProblemEntry::Start::may_be_loaded && start_->currentIndex() == 1);
}

bool AdamView::fine_tunes() const {
  return problem().is_text() && network_->currentIndex() == 1;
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
  const TextTraining usual = usual_text_training(fine_tunes());
  steps_->show_automatic(
      entry.replays() ? "all" : QString::number(entry.is_text() ? usual.usual_steps : entry.default_steps));
  rate_->show_automatic(entry.is_text() ? usual.usual_rate : AdamSettings().rate);
  network_->parentWidget()->setVisible(entry.is_text());
  text_->setVisible(entry.is_text());
  text_->show_for(fine_tunes());
  set_tools(starts_from_tensor() ? Tools{Tool::tree, Tool::generate, Tool::backend}
            : fine_tunes()       ? Tools{Tool::source_name, Tool::backend}
                                 : Tools{Tool::backend});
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
  if (fine_tunes() && !workspace.source()) throw Error("Open a language model to fine-tune it.");
  if (fine_tunes()) asked.source = {workspace.source_spec()};
  if (!problem().is_text()) asked.text = {};
  asked.summary = rows_->currentIndex() == 0;
  if (problem().replays() && !asked.gradients) throw Error("Choose the file of recorded gradients.");
  if (!problem().replays()) asked.gradients.reset();
  if (asked.noise == AdamRequest::kDefaultNoise) asked.noise.reset();
  asked.settings.check();
  AdamSettings{.rate = asked.rate.value_or(0)}.check();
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
  charts_->reset_view();
}

void AdamView::draw(bool is_new_run) {
  if (!result()) {
    shown_size_->clear();
    charts_->show_result(nullptr, {});
    rules_->hide();
    return table_->clear();
  }
  list_sizes(is_new_run);
  const std::string size = shown_size_->currentData().toString().toStdString();
  const QString which = shown_size_->count() > 1 ? "At " + shown_size_->currentText() + ", " : "";
  finding()->setText((result()->is_partial ? "So far: " : which) +
                     qt_text(result()->figure("adam-drift", size).finding));
  charts_->show_result(result(), size);
  choice_.offer_rules(*rules_, result()->is_partial ? Table() : result()->table("adam-summary").table);
  // A problem of one tensor has no tables by group.
  const std::string& wanted = kAdamTables[static_cast<std::size_t>(rows_->currentIndex())];
  for (int tab = 2; tab < rows_->count(); ++tab)
    rows_->setTabVisible(tab, tab == rows_->currentIndex() ||
                                  !result()->table(kAdamTables[static_cast<std::size_t>(tab)]).name.empty());
  table_->show_table(*result(), result()->table(wanted).name.empty() ? kAdamTables[0] : wanted);
}

}  // namespace quantscope::ui
