#include "ui/state/exporter.h"

#include <QClipboard>
#include <QFileDialog>
#include <QGuiApplication>

#include "engine/analyses/checkpoint_comparison.h"

namespace quantscope::ui {

void Exporter::save_table(QWidget* parent, const QString& name, const Table& table, const Paths& inputs) {
  ask_and_write(parent, name, inputs, [table](const auto& path, const Paths& guarded, const auto& stop) {
    save_csv(table, path, guarded, stop);
  });
}

void Exporter::save_bytes(QWidget* parent, const QString& name, const QByteArray& bytes) {
  ask_and_write(parent, name, {}, [bytes](const auto& path, const Paths& guarded, const auto&) {
    save_file(bytes.toStdString(), path, guarded);
  });
}

void Exporter::copy_command(const CommandArguments& arguments) {
  QGuiApplication::clipboard()->setText(command_text(arguments));
  Q_EMIT done("Copied the command that gives this table.");
}

void Exporter::ask_and_write(QWidget* parent, const QString& name, Paths inputs, const Writer& write) {
  if (workspace_.source()) {
    const Paths files = files_behind(workspace_.source()->catalog(), workspace_.formats());
    inputs.insert(inputs.end(), files.begin(), files.end());
  }
  const QString type = QFileInfo(name).suffix();
  auto* dialog = new QFileDialog(parent->window(), "Save " + type.toUpper(), folder_,
                                 type.toUpper() + " (*." + type + ")");
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setDefaultSuffix(type);
  dialog->selectFile(name);
  connect(dialog, &QFileDialog::fileSelected, this, [this, inputs, write](const QString& path) {
    folder_ = QFileInfo(path).absolutePath();
    jobs_.submit({[this, path, inputs, write](const JobContext& job) -> Delivery {
                    write(path.toStdString(), inputs, job.control.stop);
                    return [this, path] { Q_EMIT done("Saved " + path); };
                  },
                  [this, path](const JobFailure& failure) {
                    Q_EMIT failed(failure.kind == JobFailure::Kind::cancelled
                                      ? path + ": not saved: cancelled"
                                      : failure.message);
                  }});
  });
  dialog->open();
}

}  // namespace quantscope::ui
