#include "ui/widgets/file_dialogs.h"

#include <QFileDialog>
#include <QSettings>

namespace quantscope::ui {
namespace {

void ask_for(QFileDialog::FileMode mode, QWidget* parent, const QString& title, const PathChosen& chosen) {
  static constexpr const char* kFolderKey = "folder";
  auto* dialog = new QFileDialog(parent->window(), title, QSettings().value(kFolderKey).toString());
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setFileMode(mode);
  // The Hugging Face cache's files are links to blobs, which lie apart from their config and their shards.
  dialog->setOption(QFileDialog::DontResolveSymlinks);
  QObject::connect(dialog, &QFileDialog::fileSelected, parent, [chosen](const QString& path) {
    QSettings().setValue(kFolderKey, QFileInfo(path).absolutePath());
    chosen(path);
  });
  dialog->open();
}

}  // namespace

void ask_for_file(QWidget* parent, const QString& title, const PathChosen& chosen) {
  ask_for(QFileDialog::ExistingFile, parent, title, chosen);
}

void ask_for_folder(QWidget* parent, const QString& title, const PathChosen& chosen) {
  ask_for(QFileDialog::Directory, parent, title, chosen);
}

}  // namespace quantscope::ui
