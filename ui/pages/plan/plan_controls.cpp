#include "ui/pages/plan/plan_controls.h"

#include <QCheckBox>
#include <QPlainTextEdit>

#include "engine/analyses/plan/ties.h"
#include "engine/core/quantities.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/number_control.h"

namespace quantscope::ui {

PlanControls::PlanControls()
    : bits_(add(new NumberControl("Bits", "The budget in bits per weight, with everything counted", {},
                                  NumberControl::Slide{2, 10}))),
      size_(add(new NumberControl("Size", "The budget as a size instead, such as 70MB or 4GiB", {}))),
      runtime_(add_choice("Formats", "Those of a runtime, or those in the bar above", {})) {
  for (const std::string& name : runtime_names()) runtime_->addItem(qt_text(name));
  runtime_->addItem("those in the bar");
  rules_ = add_lines("Rules", "GLOB=SPEC, GLOB=keep or GLOB=ignore on each line; the last match wins",
                     "*embed*=q8_0", 3);
  ties_ =
      add_lines("Ties", "On each line, globs whose tensors must share a format", "*.q_proj.*, *.k_proj.*", 2);
  tie_embeddings_ = add(new QCheckBox("Tie the embeddings"));
  tie_experts_ = add(new QCheckBox("Tie each layer's experts"));

  for (const auto& [control, other] : {std::pair(bits_, size_), {size_, bits_}}) {
    connect(control, &NumberControl::edited, this, [this, other = other] {
      const QSignalBlocker quiet(other);
      other->set_text({});
      other->show_automatic(QString());
      Q_EMIT edited();
    });
  }
  connect(runtime_, &QComboBox::currentIndexChanged, this, &PlanControls::edited);
  for (QCheckBox* box : {tie_embeddings_, tie_experts_})
    connect(box, &QCheckBox::toggled, this, &PlanControls::edited);
  pause_.setSingleShot(true);
  pause_.setInterval(400);
  pause_.callOnTimeout(this, &PlanControls::edited);
}

QPlainTextEdit* PlanControls::add_lines(const QString& title, const QString& help, const QString& example,
                                        int lines) {
  layout()->addItem(new QSpacerItem(0, 4));
  add(make_label(title, "title"));
  QPlainTextEdit* field = add(make_lines_field(title, example, lines));
  field->setToolTip(help);
  connect(field, &QPlainTextEdit::textChanged, &pause_, qOverload<>(&QTimer::start));
  connect(field, &QPlainTextEdit::textChanged, this, &PlanControls::editing);
  return field;
}

void PlanControls::bind(Bindings& bindings, const Workspace& workspace) {
  bindings.add("--bits", bits_);
  bindings.add("--size", size_);
  Words choices = runtime_names();
  choices.emplace_back("own");
  Binding& formats = bindings.add("formats", runtime_, choices);
  formats.initial = {};  // reset_for() has chosen
  formats.implied = [&workspace](const PageSettings& settings) {
    if (settings.contains("--format")) return Words{"own"};
    return settings.contains("--runtime") ? settings.at("--runtime")
                                          : Words{default_runtime(workspace.source()->catalog())};
  };
  bindings.add("--rule", rules_);
  const auto set_ties = [this](Words ties) {
    tie_embeddings_->setChecked(std::erase(ties, kTieEmbeddings) > 0);
    tie_experts_->setChecked(std::erase(ties, kTieExperts) > 0);
    ties_->setPlainText(qt_text(join(ties, "\n")));
  };
  bindings.add("--tie", [this] { return ties(); }, set_ties);
}

Words PlanControls::ties() const {
  Words all = lines_of(*ties_);
  if (tie_embeddings_->isChecked()) all.emplace_back(kTieEmbeddings);
  if (tie_experts_->isChecked()) all.emplace_back(kTieExperts);
  return all;
}

void PlanControls::reset_for(const Catalog& catalog) {
  const QSignalBlocker quiet(this);
  rules_->clear();
  ties_->clear();
  if (!size_->text().isEmpty()) size_->set_text({});
  runtime_->setCurrentText(qt_text(default_runtime(catalog)));
  pause_.stop();
}

void PlanControls::set_size(Count bytes) {
  size_->set_text(QString::number(bytes));
}

void PlanControls::show_budget(Count bytes, double bits) {
  bits_->show_automatic(bits);
  size_->show_automatic(qt_text(short_bytes(bytes)));
}

PlanBudget PlanControls::budget() const {
  if (size_->text().isEmpty()) return {bits_->optional_value()};
  return {.bytes = parse_byte_size(size_->text().toStdString())};
}

PlanSettings PlanControls::settings(const Workspace& workspace, CommandArguments& options) const {
  const Catalog& catalog = workspace.source()->catalog();
  const bool is_own = runtime_->currentIndex() == runtime_->count() - 1;
  const std::string runtime = is_own ? default_runtime(catalog) : runtime_->currentText().toStdString();
  std::vector<std::string> specs;
  if (is_own) std::ranges::transform(workspace.own_formats(), std::back_inserter(specs), &Format::spec);
  PlanSettings chosen = plan_settings(catalog, runtime, specs);
  if (runtime != default_runtime(catalog)) add_option(options, "--runtime", runtime);
  for (const std::string& spec : specs) add_option(options, "--format", spec);
  for (const std::string& rule : lines_of(*rules_)) {
    chosen.rules.push_back(PlanRule::parse(rule));
    add_option(options, "--rule", rule);
  }
  chosen.ties = ties();
  for (const std::string& tie : chosen.ties) add_option(options, "--tie", tie);
  return chosen;
}

}  // namespace quantscope::ui
