#include "ui/state/exporter.h"

#include <QClipboard>
#include <QFileDialog>
#include <QGuiApplication>
#include <QStandardPaths>

#include "engine/analyses/files_behind.h"
#include "engine/io/file_kind.h"
#include "engine/workspace/commands.h"
#include "ui/models/paths.h"
#include "ui/models/qt_text.h"

namespace quantscope::ui {

void Exporter::save_table(QWidget* parent, const QString& name, const Table& table, const Paths& inputs) {
  save(parent, name, inputs, [table](const auto& path, const Paths& guarded, const JobControl& control) {
    save_csv(table, path, guarded, control.stop);
    return QString();
  });
}

void Exporter::copy_command(const Invocation& command) {
  // The program beside this one goes by its bare name where the shell would find the same.
  const QString name = "quantscope-cli";
  const QFileInfo beside(QCoreApplication::applicationDirPath() + '/' + name);
  const bool is_on_path = !beside.exists() || QFileInfo(QStandardPaths::findExecutable(name)) == beside;
  QGuiApplication::clipboard()->setText(
      qt_text(command_text(command, (is_on_path ? name : beside.absoluteFilePath()).toStdString())));
  Q_EMIT done("Copied the command that gives this table.");
}

void Exporter::save(QWidget* parent, const QString& name, const Paths& inputs, const Writer& writer) {
  ask(parent, name.toStdString(),
      [this, inputs, writer](const std::string& path) { write(path, inputs, writer); });
}

void Exporter::ask(QWidget* parent, const std::string& suggested,
                   const std::function<void(const std::string&)>& chosen, const QString& folder_title) {
  const QString name = qt_text(suggested);
  const QString type = QFileInfo(name).suffix();
  const QString kind = name.endsWith(kWorkspaceSuffix) ? "Workspace" : type.toUpper();
  auto* dialog = new QFileDialog(parent->window(), type.isEmpty() ? folder_title : "Save " + kind, folder_);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  if (type.isEmpty()) {
    dialog->setFileMode(QFileDialog::Directory);
  } else {
    dialog->setNameFilter(kind + " (*." + type + ")");
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(type);
    dialog->selectFile(name);
  }
  connect(dialog, &QFileDialog::fileSelected, this, [=, this](const QString& shown) {
    folder_ = QFileInfo(shown).absolutePath();
    chosen(shown == name ? suggested : chosen_path(*dialog, shown));
  });
  dialog->open();
}

bool Exporter::is_writing(const std::string& path) const {
  return path.empty() ? !writing_.empty() : writing_.contains(path);
}

void Exporter::write(const std::string& path, Paths inputs, const Writer& writer, const Delivery& then) {
  if (workspace_.source()) {
    const Paths files =
        files_behind(workspace_.source()->catalog(), workspace_.formats(), workspace_.importance().get());
    inputs.insert(inputs.end(), files.begin(), files.end());
    if (const OtherCheckpoint* other = workspace_.current_candidate().other())
      std::ranges::copy(files_behind(other->source().catalog()), std::back_inserter(inputs));
  }
  writing_.insert(path);
  if (jobs_.is_held()) Q_EMIT done(name_text(path) + " will be saved when the benchmark has ended.");
  jobs_.submit({[=, this](const JobContext& job) -> Delivery {
                  return [=, this, outcome = writer(path, inputs, job.control)] {
                    writing_.extract(path);
                    Q_EMIT done(outcome.isEmpty() ? "Saved " + name_text(path) : outcome);
                    if (then) then();
                  };
                },
                [this, path](const JobFailure& failure) {
                  writing_.extract(path);
                  Q_EMIT failed(failure.kind == JobFailure::Kind::cancelled
                                    ? name_text(path) + ": not saved: cancelled"
                                    : failure.message);
                }});
}

}  // namespace quantscope::ui
