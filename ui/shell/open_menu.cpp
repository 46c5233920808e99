#include "ui/shell/open_menu.h"

#include <QInputDialog>

#include <QDir>
#include <QRegularExpression>
#include "engine/checkpoints/model_folder.h"
#include "ui/models/paths.h"
#include "ui/models/qt_text.h"
#include "ui/shell/text_options.h"
#include "ui/state/recent.h"
#include "ui/widgets/file_dialogs.h"

namespace quantscope::ui {
namespace {

// A byte that is not UTF-8 cannot be typed, so it is spelled as the window shows it, \xe9, or as in a file:
// URL.
std::string spec_of_typed_name(const QString& typed) {
  const QString text = typed.trimmed();
  if (text.startsWith("file://")) return path_in_url(QUrl(text));
  QString spec = text.startsWith("~/") ? QDir::homePath() + text.mid(1) : text;
  if (is_present(spec.toStdString())) return spec.toStdString();
  spec.replace('%', "%25").replace(QRegularExpression(R"(\\x([0-9a-fA-F]{2}))"), R"(%\1)");
  return QByteArray::fromPercentEncoding(spec.toUtf8()).toStdString();
}

}  // namespace

OpenMenu::OpenMenu(QWidget* window, Workspace& workspace) : QMenu("&Open", window), workspace_(workspace) {
  addAction("&File or workspace…", QKeySequence::Open, this, [this] { browse(false, Use::open); });
  addAction("Model f&older…", QKeySequence("Ctrl+Shift+O"), this, [this] { browse(true, Use::open); });
  addAction("By &name or path…", QKeySequence("Ctrl+L"), this, [this] { ask_for_name(Use::open); });
  addAction("&Pasted numbers", QKeySequence::Paste, this, [this] { open_clipboard_text(workspace_); });
  addAction("&Sample", this, [this] { workspace_.open("sample"); });
  addAction("Sample &language model", this, [this] { workspace_.open("sample-lm"); });
  unsaved_work_ = addMenu("&Unsaved work");
  unsaved_work_->setEnabled(false);
  addSeparator();
  list_recent();
  connect(&workspace, &Workspace::source_changed, this, [this] {
    if (!workspace_.source()->catalog().files.empty()) remember(workspace_.source_spec());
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

void OpenMenu::take(Use use, const std::string& spec) {
  use == Use::open ? workspace_.open(spec) : workspace_.compare_with(spec);
}

void OpenMenu::browse(bool for_folder, Use use) {
  const PathChosen chosen = [this, use](const std::string& path) { take(use, path); };
  if (for_folder) return ask_for_folder(parentWidget(), verb_of(use) + " a model's folder", chosen);
  ask_for_file(parentWidget(), verb_of(use) + " a file", chosen);
}

void OpenMenu::ask_for_name(Use use) {
  auto* dialog = new QInputDialog(parentWidget());
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle(verb_of(use) + " a name or a path");
  dialog->setLabelText("A Hugging Face model, such as hf:openai-community/gpt2, or a path:");
  connect(dialog, &QInputDialog::textValueSelected, this,
          [this, use](const QString& typed) { take(use, spec_of_typed_name(typed)); });
  dialog->open();
}

void OpenMenu::remember(const std::string& spec) {
  if (!remembering_ || spec.empty()) return;
  if (spec.starts_with('/')) start_dialogs_beside(spec);
  add_recent_spec(spec);
  list_recent();
}

void OpenMenu::list_recent() {
  qDeleteAll(std::exchange(recent_, {}));
  for (const std::string& spec : recent_specs()) {
    const QString shown = fontMetrics().elidedText(name_text(spec), Qt::ElideMiddle, 480);
    recent_.append(addAction(QString("&%1  ").arg(recent_.size() + 1) + menu_text(shown), this,
                             [this, spec] { workspace_.open(spec); }));
  }
}

}  // namespace quantscope::ui
