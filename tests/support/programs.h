#pragma once

#include <QProcess>

#include "tests/support/files.h"

namespace quantscope::test {

struct Outcome {
  int exit_code = -1;  // also after a crash
  QByteArray output;
  QString errors;
};

QString cli_program();
Outcome run_program(const QString& program, const QStringList& arguments,
                    const QStringList& environment = {});
Outcome run_cli(const QStringList& arguments, const QStringList& environment = {});
// Throws when the command fails.
QList<CsvRow> cli_table(const QStringList& arguments);

}  // namespace quantscope::test
