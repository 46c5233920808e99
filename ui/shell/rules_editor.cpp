#include "ui/shell/rules_editor.h"

#include <QCheckBox>
#include <QPlainTextEdit>

#include "engine/core/error.h"
#include "ui/models/qt_text.h"

namespace quantscope::ui {
namespace {

std::vector<std::string> axis_texts(const Rules& rules) {
  std::vector<std::string> texts;
  texts.reserve(rules.axes.size());
  for (const AxisRule& rule : rules.axes) texts.push_back(rule.text());
  return texts;
}

}  // namespace

RulesEditor::RulesEditor(QWidget* parent, Workspace& workspace)
    : Popup(parent),
      workspace_(workspace),
      column_(new QVBoxLayout(this)),
      include_(add_field("Include only", "*.mlp.*", workspace.rules().include)),
      exclude_(add_field("Exclude", "*.bias", workspace.rules().exclude)),
      keep_(add_field("Keep at source precision", "*embed*", workspace.rules().keep)),
      axes_(add_field("Output axis", "*.c_fc.weight=1", axis_texts(workspace.rules()))),
      presets_(new QCheckBox("Use the model's preset")),
      problem_(make_paragraph("problem")) {
  const Preset preset = workspace.source() ? workspace.source()->catalog().preset : Preset();
  QLabel* description = make_paragraph("muted");
  description->setText(preset.empty() ? "This source has no preset." : name_text(preset.description()));
  for (QLabel* label : {description, problem_}) label->setFixedWidth(fontMetrics().averageCharWidth() * 46);
  presets_->setChecked(workspace.rules().use_presets);
  problem_->setObjectName("problem");
  problem_->hide();
  column_->insertWidget(0, make_label("One pattern on each line; * matches anything.", "muted"));
  column_->addWidget(problem_);
  column_->addWidget(presets_);
  column_->addWidget(description);
  column_->setSizeConstraint(QLayout::SetFixedSize);

  pause_.setSingleShot(true);
  pause_.setInterval(400);
  pause_.callOnTimeout(this, &RulesEditor::apply);
  connect(presets_, &QCheckBox::toggled, this, &RulesEditor::apply);
}

QPlainTextEdit* RulesEditor::add_field(const QString& title, const QString& example,
                                       const std::vector<std::string>& lines) {
  QPlainTextEdit* field = make_lines_field(title, example, 2);
  field->setPlainText(qt_text(join(lines, "\n")));
  column_->addWidget(make_label(title, "title"));
  column_->addWidget(field);
  connect(field, &QPlainTextEdit::textChanged, this, [this] { pause_.start(); });
  return field;
}

void RulesEditor::apply() {
  pause_.stop();
  Rules rules{lines_of(*include_), lines_of(*exclude_), lines_of(*keep_), {}, presets_->isChecked()};
  problem_->hide();
  for (const std::string& line : lines_of(*axes_)) {
    try {
      rules.axes.push_back(AxisRule::parse(line));
    } catch (const Error& failure) {
      problem_->setText(qt_text(failure.what()));
      problem_->show();
    }
  }
  workspace_.set_rules(rules);
}

void RulesEditor::hideEvent(QHideEvent* /*event*/) {
  if (pause_.isActive()) apply();
}

}  // namespace quantscope::ui
