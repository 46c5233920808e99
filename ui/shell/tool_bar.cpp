#include "ui/shell/tool_bar.h"

#include <QComboBox>

#include "engine/devices/backend_choice.h"
#include "ui/models/qt_text.h"
#include "ui/shell/format_bar.h"
#include "ui/shell/rules_editor.h"
#include "ui/widgets/parts.h"

namespace quantscope::ui {
namespace {

QPushButton* make_menu_opener(const QString& text, QMenu* menu, const QString& help) {
  QPushButton* button = make_button(text, "menu");
  button->setMenu(menu);
  button->setToolTip(help);
  return button;
}

}  // namespace

ToolBar::ToolBar(Workspace& workspace, QMenu* open, QMenu* compare, QMenu* importance)
    : QToolBar("Source and formats"),
      workspace_(workspace),
      generate_(make_button("Generate")),
      rules_(make_button("Rules")),
      formats_(new FormatBar(workspace)) {
  add_margin();
  addWidget(make_menu_opener("Open", open, {}));
  QLabel* name = add(Tool::source_name, make_label({}, "title"));
  name->setObjectName("source");
  name->setContentsMargins(4, 0, 8, 0);
  add(Tool::compare, make_menu_opener("Compare", compare, "The error between this checkpoint and another"));
  add(Tool::generate, generate_)->setCheckable(true);
  generate_->setToolTip("A random tensor, with live controls");
  add(Tool::rules, rules_)->setToolTip("Which tensors are analysed or kept, and along which axis");
  QPushButton* weights =
      add(Tool::importance,
          make_menu_opener("Importance", importance, "Weight errors by how much each input channel is used"));
  items_.emplace_back(Tool::formats, addSeparator());
  add(Tool::formats, formats_);
  auto* gap = new QWidget;
  gap->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
  gap_ = addWidget(gap);
  add_backend();
  add_margin();

  connect(rules_, &QPushButton::clicked, this,
          [this] { (new RulesEditor(window(), workspace_))->show_below(rules_); });
  connect(&workspace, &Workspace::importance_changed, this,
          [this, weights] { weights->setText(workspace_.importance() ? "Importance (on)" : "Importance"); });
  connect(&workspace, &Workspace::source_changed, this, [this, name] {
    name->setText(name->fontMetrics().elidedText(source_title(workspace_.source_spec()), Qt::ElideLeft, 190));
    name->setToolTip(tooltip_text(name_text(workspace_.source_spec())));
  });
  for (const auto change : {&Workspace::source_changed, &Workspace::rules_changed})
    connect(&workspace, change, this, &ToolBar::show_rule_count);
}

void ToolBar::add_margin() {
  auto* margin = new QWidget;
  margin->setFixedSize(4, fontMetrics().height() + 24);
  addWidget(margin);
}

void ToolBar::add_backend() {
  add(Tool::backend, make_label("Backend", "muted"));
  QComboBox* backend = add(Tool::backend, new QComboBox);
  backend->setObjectName("backend");
  backend->setAccessibleName("Backend");
  backend->setToolTip("auto takes the faster of cpu and cuda for each job; the status bar says which ran.");
  for (const std::string& name : backend_names()) backend->addItem(qt_text(name));
  connect(backend, &QComboBox::currentTextChanged, this,
          [this](const QString& name) { workspace_.set_backend(name.toStdString()); });
  connect(&workspace_, &Workspace::backend_changed, backend,
          [this, backend] { backend->setCurrentText(qt_text(workspace_.backend())); });
}

void ToolBar::offer(const Tools& tools) {
  for (const auto& [tool, item] : items_) item->setVisible(tools.contains(tool));
  gap_->setVisible(!tools.contains(Tool::formats));
}

void ToolBar::show_rule_count() {
  const Rules& rules = workspace_.rules();
  const std::size_t count = rules.include.size() + rules.exclude.size() + rules.keep.size() +
                            rules.axes.size() + (rules.use_presets ? 0 : 1);
  rules_->setText(count == 0 ? "Rules" : QString("Rules (%1)").arg(count));
}

}  // namespace quantscope::ui
