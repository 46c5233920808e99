#include "ui/shell/model_download.h"

#include <QProcess>
#include <QStandardPaths>

#include "engine/checkpoints/hub_cache.h"
#include "engine/core/error.h"
#include "ui/models/qt_text.h"

namespace quantscope::ui {
namespace {

std::vector<Words> calls_for(const std::string& spec) {
  return spec.starts_with("hf:") ? download_calls(spec.substr(3)) : std::vector<Words>();
}

void run_hf(const std::string& spec, const Words& words, const JobControl& control) {
  QStringList arguments;
  for (const std::string& word : words) arguments.append(qt_text(word));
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
}

}  // namespace

bool can_download(const std::string& spec) {
  return !QStandardPaths::findExecutable("hf").isEmpty() && !calls_for(spec).empty();
}

void download(const std::string& spec, const JobControl& control) {
  for (const Words& call : calls_for(spec)) run_hf(spec, call, control);
  if (!calls_for(spec).empty())
    throw Error(spec +
                ": it has no safetensors files. Name the file that you want, as in hf:OWNER/NAME/FILE.gguf.");
}

}  // namespace quantscope::ui
