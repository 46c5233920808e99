#include "ui/state/exporter.h"

#include <QClipboard>
#include <QFileDialog>
#include <QGuiApplication>

#include "engine/io/files_behind.h"

namespace quantscope::ui {

void Exporter::save_table(QWidget* parent, const QString& name, const Table& table, const Paths& inputs) {
  save(parent, name, inputs, [table](const auto& path, const Paths& guarded, const JobControl& control) {
    save_csv(table, path, guarded, control.stop);
    return QString();
  });
}

void Exporter::save_bytes(QWidget* parent, const QString& name, const QByteArray& bytes) {
  save(parent, name, {}, [bytes](const auto& path, const Paths& guarded, const auto&) {
    save_file(bytes.toStdString(), path, guarded);
    return QString();
  });
}

void Exporter::copy_command(const CommandArguments& arguments) {
  QGuiApplication::clipboard()->setText(command_text(arguments));
  Q_EMIT done("Copied the command that gives this table.");
}

void Exporter::save(QWidget* parent, const QString& name, Paths inputs, const Writer& write) {
  if (workspace_.source()) {
    const Paths files =
        files_behind(workspace_.source()->catalog(), workspace_.formats(), workspace_.importance().get());
    inputs.insert(inputs.end(), files.begin(), files.end());
  }
  const QString type = QFileInfo(name).suffix();
  auto* dialog = new QFileDialog(parent->window(), "Save " + type.toUpper(), folder_);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  if (type.isEmpty()) {
    dialog->setWindowTitle("Choose an empty folder, or that of an earlier export");
    dialog->setFileMode(QFileDialog::Directory);
  } else {
    dialog->setNameFilter(type.toUpper() + " (*." + type + ")");
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(type);
    dialog->selectFile(name);
  }
  connect(dialog, &QFileDialog::fileSelected, this, [this, inputs, write](const QString& path) {
    folder_ = QFileInfo(path).absolutePath();
    jobs_.submit(
        {[this, path, inputs, write](const JobContext& job) -> Delivery {
           const QString outcome = write(path.toStdString(), inputs, job.control);
           return [this, path, outcome] { Q_EMIT done(outcome.isEmpty() ? "Saved " + path : outcome); };
         },
         [this, path](const JobFailure& failure) {
           Q_EMIT failed(failure.kind == JobFailure::Kind::cancelled ? path + ": not saved: cancelled"
                                                                     : failure.message);
         }});
  });
  dialog->open();
}

}  // namespace quantscope::ui
