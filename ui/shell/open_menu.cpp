#include "ui/shell/open_menu.h"

#include <QInputDialog>
#include <QSettings>

#include <QDir>
#include "ui/models/qt_text.h"
#include "ui/shell/text_options.h"
#include "ui/widgets/file_dialogs.h"

namespace quantscope::ui {
namespace {

constexpr const char* kRecentKey = "recent";
constexpr qsizetype kMostRecent = 9;

QStringList recent_specs() {
  return QSettings().value(kRecentKey).toStringList();
}

}  // namespace

OpenMenu::OpenMenu(QWidget* window, Workspace& workspace) : QMenu("&Open", window), workspace_(workspace) {
  addAction("&File or workspace…", QKeySequence::Open, this, [this] { browse(false, Use::open); });
  addAction("Model f&older…", QKeySequence("Ctrl+Shift+O"), this, [this] { browse(true, Use::open); });
  addAction("By &name or path…", QKeySequence("Ctrl+L"), this, [this] { ask_for_name(Use::open); });
  addAction("&Pasted numbers", QKeySequence::Paste, this, [this] { open_clipboard_text(workspace_); });
  addAction("&Sample", this, [this] { workspace_.open("sample"); });
  unsaved_work_ = addMenu("&Unsaved work");
  unsaved_work_->setEnabled(false);
  addSeparator();
  list_recent();
  connect(&workspace, &Workspace::source_changed, this, [this] {
    if (!workspace_.source()->catalog().files.empty()) remember(qt_text(workspace_.source_spec()));
  });
}

QMenu* OpenMenu::make_compare_menu() {
  auto* menu = new QMenu("Compare &with…", parentWidget());
  menu->addAction("&File…", QKeySequence("Ctrl+D"), this, [this] { browse(false, Use::compare); });
  menu->addAction("Model f&older…", QKeySequence("Ctrl+Shift+D"), this,
                  [this] { browse(true, Use::compare); });
  menu->addAction("By &name or path…", this, [this] { ask_for_name(Use::compare); });
  return menu;
}

void OpenMenu::take(Use use, const QString& spec) {
  use == Use::open ? workspace_.open(spec.toStdString()) : workspace_.compare_with(spec.toStdString());
}

void OpenMenu::browse(bool for_folder, Use use) {
  const PathChosen chosen = [this, use](const QString& path) { take(use, path); };
  if (for_folder) return ask_for_folder(parentWidget(), verb_of(use) + " a model's folder", chosen);
  ask_for_file(parentWidget(), verb_of(use) + " a file", chosen);
}

void OpenMenu::ask_for_name(Use use) {
  auto* dialog = new QInputDialog(parentWidget());
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle(verb_of(use) + " a name or a path");
  dialog->setLabelText("A model in your Hugging Face cache, such as hf:openai-community/gpt2, or a path:");
  connect(dialog, &QInputDialog::textValueSelected, this, [this, use](const QString& typed) {
    const QString spec = typed.trimmed();
    take(use, spec.startsWith("~/") ? QDir::homePath() + spec.mid(1) : spec);
  });
  dialog->open();
}

void OpenMenu::remember(const QString& spec) {
  if (!remembering_ || spec.isEmpty()) return;
  if (spec.startsWith('/')) start_dialogs_beside(spec);
  QStringList specs = recent_specs();
  specs.removeAll(spec);
  specs.prepend(spec);
  QSettings().setValue(kRecentKey, specs.mid(0, kMostRecent));
  list_recent();
}

void OpenMenu::list_recent() {
  qDeleteAll(std::exchange(recent_, {}));
  for (const QString& spec : recent_specs()) {
    const QString shown = fontMetrics().elidedText(name_text(spec.toStdString()), Qt::ElideMiddle, 480);
    recent_.append(addAction(QString("&%1  ").arg(recent_.size() + 1) + menu_text(shown), this,
                             [this, spec] { workspace_.open(spec.toStdString()); }));
  }
}

}  // namespace quantscope::ui
