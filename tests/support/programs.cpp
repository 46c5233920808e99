#include "tests/support/programs.h"

#include <stdexcept>

namespace quantscope::test {

QString cli_program() {
  return CLI_PROGRAM;
}

Outcome run_program(const QString& program, const QStringList& arguments, const QStringList& environment) {
  QProcess process;
  process.start("env", environment + QStringList{program} + arguments);
  const bool exited = process.waitForFinished(300'000) && process.exitStatus() == QProcess::NormalExit;
  return {exited ? process.exitCode() : -1, process.readAllStandardOutput(), process.readAllStandardError()};
}

Outcome run_cli(const QStringList& arguments, const QStringList& environment) {
  return run_program(cli_program(), arguments, environment);
}

QList<CsvRow> cli_table(const QStringList& arguments) {
  const Outcome outcome = run_cli(arguments + QStringList{"--csv", "-"});
  if (outcome.exit_code != 0) throw std::runtime_error(outcome.errors.toStdString());
  return parse_csv(outcome.output);
}

}  // namespace quantscope::test
