#include "ui/shell/open_menu.h"

#include <QFileDialog>
#include <QInputDialog>
#include <QRegularExpression>
#include <QSettings>

#include "ui/models/qt_text.h"

namespace quantscope::ui {
namespace {

constexpr const char* kRecentKey = "recent";
constexpr qsizetype kMostRecent = 9;

QStringList recent_specs() {
  return QSettings().value(kRecentKey).toStringList();
}

}  // namespace

OpenMenu::OpenMenu(QWidget* window, Workspace& workspace) : QMenu("&Open", window), workspace_(workspace) {
  addAction("&File…", QKeySequence::Open, this, [this] { browse(false); });
  addAction("Model f&older…", QKeySequence("Ctrl+Shift+O"), this, [this] { browse(true); });
  addAction("By &name or path…", QKeySequence("Ctrl+L"), this, &OpenMenu::ask_for_name);
  addAction("&Sample", this, [this] { workspace_.open("sample"); });
  addSeparator();
  list_recent();
  connect(&workspace, &Workspace::source_changed, this, &OpenMenu::remember);
}

void OpenMenu::browse(bool for_folder) {
  const QStringList paths = recent_specs().filter(QRegularExpression("^/"));
  auto* dialog = new QFileDialog(parentWidget(), for_folder ? "Open a model's folder" : "Open a checkpoint",
                                 paths.isEmpty() ? QString() : QFileInfo(paths.front()).absolutePath());
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setFileMode(for_folder ? QFileDialog::Directory : QFileDialog::ExistingFile);
  // The cache's files are links to blobs, which lie apart from their config and their shards.
  dialog->setOption(QFileDialog::DontResolveSymlinks);
  connect(dialog, &QFileDialog::fileSelected, this,
          [this](const QString& path) { workspace_.open(path.toStdString()); });
  dialog->open();
}

void OpenMenu::ask_for_name() {
  auto* dialog = new QInputDialog(parentWidget());
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle("Open by name or path");
  dialog->setLabelText("A model in your Hugging Face cache, such as hf:openai-community/gpt2, or a path:");
  connect(dialog, &QInputDialog::textValueSelected, this, [this](const QString& typed) {
    const QString spec = typed.trimmed();
    workspace_.open((spec.startsWith("~/") ? QDir::homePath() + spec.mid(1) : spec).toStdString());
  });
  dialog->open();
}

void OpenMenu::remember() {
  if (!remembering_ || workspace_.source()->catalog().synthetic) return;
  const QString spec = qt_text(workspace_.source_spec());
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
