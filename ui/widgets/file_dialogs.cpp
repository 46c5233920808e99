#include "ui/widgets/file_dialogs.h"

#include <QFileDialog>
#include <QSettings>

#include "ui/models/paths.h"
#include "ui/models/qt_text.h"

namespace quantscope::ui {
namespace {

constexpr const char* kFolderKey = "folder";

void ask_for(QFileDialog::FileMode mode, QWidget* parent, const QString& title, const PathChosen& chosen) {
  auto* dialog = new QFileDialog(parent->window(), title, QSettings().value(kFolderKey).toString());
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setFileMode(mode);
  // The Hugging Face cache's files are links to blobs, which lie apart from their config and their shards.
  dialog->setOption(QFileDialog::DontResolveSymlinks);
  QObject::connect(dialog, &QFileDialog::fileSelected, parent, [dialog, chosen](const QString& shown) {
    const std::string path = chosen_path(*dialog, shown);
    start_dialogs_beside(path);
    chosen(path);
  });
  dialog->open();
}

}  // namespace

void start_dialogs_beside(const std::string& path) {
  QSettings().setValue(kFolderKey, QFileInfo(qt_text(path)).absolutePath());
}

void ask_for_file(QWidget* parent, const QString& title, const PathChosen& chosen) {
  ask_for(QFileDialog::ExistingFile, parent, title, chosen);
}

void ask_for_folder(QWidget* parent, const QString& title, const PathChosen& chosen) {
  ask_for(QFileDialog::Directory, parent, title, chosen);
}

}  // namespace quantscope::ui
