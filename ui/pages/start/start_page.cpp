#include "ui/pages/start/start_page.h"

#include <QListWidget>

#include "engine/checkpoints/hub_cache.h"
#include "ui/models/qt_text.h"
#include "ui/state/recent.h"
#include "ui/widgets/parts.h"

namespace quantscope::ui {
namespace {

struct Question {
  struct Step {
    const char* text;
    const char* command;
  };
  const char* text;
  const char* advice;
  std::vector<Step> steps;
};

const std::vector<Question>& questions() {
  static const std::vector<Question> all = {
      {"Which 4-bit format should this model use, and which layer suffers?",
       "Weight error ranks the formats in seconds. Running the model shows what the error costs.",
       {{"Rank the formats", "survey"},
        {"Find the worst tensor", "analyze"},
        {"Run the model", "evaluate"},
        {"Plan and export", "plan"}}},
      {"Is this downloaded quantized file any good?",
       "Open the original model first. The file is then compared with it, tensor by tensor and on text.",
       {{"Choose the quantized file", "compare"}, {"Run both models", "evaluate"}}},
      {"Does my estimator beat LSQ?",
       "Write its gradient as a formula, and train with it from the same start and batches as LSQ.",
       {{"Draw its gradient", "ste curve"}, {"Train with each", "ste train"}}},
      {"Is 8-bit Adam safe for my fine-tune, and will it fit my GPU?",
       "Each optimizer trains the open model beside 32-bit Adam, and gets a verdict.",
       {{"Compare the optimizers", "adam"}, {"See what fits", "memory"}}},
      {"How fast is this machine?",
       "The report is a web page with every table and chart, which you can send to anyone.",
       {{"Time the kernels", "bench"}, {"Export a report", "report"}}}};
  return all;
}

void list_specs(QListWidget& list, const Words& specs, const QString& without) {
  list.clear();
  for (const std::string& spec : specs) {
    auto* item = new QListWidgetItem(name_text(spec), &list);
    item->setToolTip(tooltip_text(name_text(spec)));
    item->setData(Qt::UserRole, QByteArray::fromStdString(spec));
  }
  if (specs.empty()) (new QListWidgetItem(without, &list))->setFlags(Qt::NoItemFlags);
}

QString about(const Catalog& catalog) {
  if (catalog.synthetic) return "These values are generated. Choose your own model here or below.";
  if (!catalog.lack_of_weights.empty()) return qt_text(catalog.lack_of_weights);
  return qt_text(counted(catalog.tensors.size(), "tensor")) + ". Choose a question at the left.";
}

}  // namespace

StartPage::StartPage(Services& services)
    : Page(kCommand, kCommand),
      services_(services),
      listing_(services.jobs),
      model_(make_paragraph("heading")),
      about_model_(make_paragraph("muted")),
      open_(make_button("Open another", "menu")),
      recent_(make_source_list("Recent work")),
      cached_(make_source_list("In your Hugging Face cache")) {
  finding()->hide();
  model_->setObjectName("open model");
  auto* row = new QHBoxLayout;
  row->setSpacing(8);
  row->addLayout(make_questions(), 62);
  row->addLayout(make_sources(), 38);
  body()->addLayout(row, 1);
  connect(&services.workspace, &Workspace::source_changed, this, &StartPage::invalidate);
  connect(&services.workspace, &Workspace::formats_changed, this, [this, compared = std::string()]() mutable {
    const std::string now = services_.workspace.links()[kComparedLink].spec;
    if (std::exchange(compared, now) != now && !now.empty() && isVisible()) Q_EMIT step_chosen("analyze");
  });
}

QLayout* StartPage::make_questions() {
  auto* column = new QVBoxLayout;
  for (const Question& question : questions()) {
    auto* card = new Card;
    card->body()->setContentsMargins(16, 8, 16, 10);
    QLabel* text = make_paragraph("heading");
    text->setText(question.text);
    QLabel* advice = make_paragraph("muted");
    advice->setText(question.advice);
    auto* steps = new QHBoxLayout;
    for (const auto& [title, command] : question.steps) {
      const bool compares = std::string_view(command) == "compare";
      QPushButton* button =
          make_button(QString("%1  %2").arg(steps->count() + 1).arg(title), compares ? "menu" : "");
      steps->addWidget(steps_.emplace_back(compares ? "analyze" : command, button).second);
      if (compares) compare_ = button;
      if (!compares)
        connect(button, &QPushButton::clicked, this, [this, chosen = command] { take_step(chosen); });
    }
    steps->addStretch();
    card->body()->addStretch();
    card->body()->addWidget(text);
    card->body()->addWidget(advice);
    card->body()->addSpacing(4);
    card->body()->addLayout(steps);
    card->body()->addStretch();
    column->addWidget(card, 1);
  }
  return column;
}

void StartPage::take_step(const std::string& command) {
  // These two steps belong to the question about four bits.
  if (Workspace& workspace = services_.workspace; command == "survey" || command == "analyze") {
    const auto has_four_bits = [](const Format& format) { return format.bits() == 4; };
    const auto first = std::ranges::find_if(workspace.formats(), has_four_bits);
    workspace.end_comparison();
    if (first != workspace.formats().end() && !has_four_bits(workspace.formats()[workspace.current_format()]))
      workspace.make_current(*first);
  }
  Q_EMIT step_chosen(command);
}

QLayout* StartPage::make_sources() {
  auto* current = new Card("The open model");
  current->header()->addWidget(open_);
  current->body()->addWidget(model_);
  current->body()->addWidget(about_model_);
  auto* column = new QVBoxLayout;
  column->addWidget(current);
  for (QListWidget* list : {recent_, cached_}) {
    auto* card = new Card(list->objectName());
    card->body()->addWidget(list);
    column->addWidget(card, 1);
  }
  return column;
}

QListWidget* StartPage::make_source_list(const QString& name) {
  auto* list = new QListWidget;
  list->setObjectName(name);
  list->setAccessibleName(name);
  list->setProperty("role", "links");
  list->setTextElideMode(Qt::ElideMiddle);
  list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  for (const auto choice : {&QListWidget::itemClicked, &QListWidget::itemActivated}) {
    connect(list, choice, this, [this](const QListWidgetItem* item) {
      if (item->flags() != Qt::NoItemFlags)
        services_.workspace.open(item->data(Qt::UserRole).toByteArray().toStdString());
    });
  }
  return list;
}

void StartPage::use_menus(QMenu* open, QMenu* compare) {
  open_->setMenu(open);
  compare_->setMenu(compare);
}

void StartPage::offer_steps(const std::function<bool(const std::string&)>& is_offered) {
  for (const auto& [command, button] : steps_) button->setEnabled(is_offered(command));
}

// Other pages may add to the recent work, and other programs to the cache.
void StartPage::hideEvent(QHideEvent* /*event*/) {
  invalidate();
}

void StartPage::refresh() {
  const Workspace& workspace = services_.workspace;
  model_->setText(workspace.source() ? source_title(workspace.source_spec()) : "None");
  about_model_->setText(workspace.source() ? about(workspace.source()->catalog()) : QString());
  list_specs(*recent_, recent_specs(), "What you open or save will be listed here.");
  listing_.run({[this](const JobContext&) -> Delivery {
                  return [this, specs = cached_models()] {
                    list_specs(*cached_, specs, "It has no models. Press Ctrl+L to name one to download.");
                  };
                },
                [this](const JobFailure& failure) { list_specs(*cached_, {}, failure.message); }});
}

}  // namespace quantscope::ui
