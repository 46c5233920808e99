#include "ui/shell/model_download.h"

#include <QProcess>
#include <QStandardPaths>

#include "engine/checkpoints/hub_cache.h"
#include "engine/core/error.h"
#include "ui/models/qt_text.h"

namespace quantscope::ui {
namespace {

QStringList hf_arguments(const std::string& spec) {
  QStringList arguments;
  for (const std::string& argument : spec.starts_with("hf:") ? download_arguments(spec.substr(3)) : Words())
    arguments.append(qt_text(argument));
  return arguments;
}

}  // namespace

bool can_download(const std::string& spec) {
  return !QStandardPaths::findExecutable("hf").isEmpty() && !hf_arguments(spec).isEmpty();
}

void download(const std::string& spec, const JobControl& control) {
  const QStringList arguments = hf_arguments(spec);
  if (arguments.isEmpty()) return;
  QProcess program;
  program.setStandardInputFile(QProcess::nullDevice());
  program.setStandardOutputFile(QProcess::nullDevice());
  QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
  environment.insert("HF_HUB_DISABLE_PROGRESS_BARS", "1");
  program.setProcessEnvironment(environment);
  program.start(QStandardPaths::findExecutable("hf"), arguments);
  if (!program.waitForStarted())
    throw Error("hf could not be started: " + program.errorString().toStdString());
  while (program.state() != QProcess::NotRunning && !program.waitForFinished(50)) {
    if (control.stop.stop_requested()) program.kill();
  }
  if (control.stop.stop_requested()) throw Cancelled();
  if (program.exitStatus() != QProcess::NormalExit || program.exitCode() != 0) {
    const QString words = QString::fromUtf8(program.readAllStandardError()).simplified();
    throw Error(spec + ": hf could not download it: " +
                (words.size() > 400 ? "…" + words.right(400) : words).toStdString());
  }
  if (!hf_arguments(spec).isEmpty())
    throw Error(spec +
                ": it has no safetensors files. Name the file that you want, as in hf:OWNER/NAME/FILE.gguf.");
}

}  // namespace quantscope::ui
