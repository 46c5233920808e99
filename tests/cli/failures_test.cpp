#include <QDir>
#include <QTemporaryDir>
#include <csignal>

#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace quantscope::test;

class FailuresTest : public QObject {
  Q_OBJECT

  static QStringList files_in(const QTemporaryDir& folder) {
    return QDir(folder.path()).entryList(QDir::Files | QDir::Hidden);
  }

 private Q_SLOTS:
  void one_line_names_the_cause_data() {
    QTest::addColumn<QString>("command");
    QTest::addColumn<int>("exit_code");
    QTest::addColumn<QString>("cause");
    const auto add = [](const char* command, int exit_code, const char* cause) {
      QTest::newRow(command) << command << exit_code << cause;
    };
    add("analyze /no/such/file", 1, "/no/such/file: cannot open: No such file");
    add("list some/model", 1, "write hf:some/model");
    add("list /dev/null", 1, "/dev/null: not a regular file");
    add("analyze --format int9", 1, "unknown format 'int9'");
    add("analyze --format nf4:size=3", 1, "unknown option 'size'");
    add("analyze --format int8:block=0", 1, "block must be at least 1");
    add("analyze --format nf4:block=7", 1, "must be even");
    add("analyze --axis embed.weight=2", 1, "has no axis 2");
    add("analyze --include nothing", 1, "'nothing' matches no tensor");
    add("analyze random:cauchy:4x4", 1, "unknown distribution 'cauchy'");
    add("analyze random:normal:4xx", 1, "not a shape");
    add("analyze random:normal:4294967296x4294967296", 1, "overflows");
    add("analyze --csv /no/such/folder/a.csv", 1, "/no/such/folder/a.csv: cannot write");
    add("analyze --csv /dev/full", 1, "No space left");
    add("inspect --tensor embed", 1, "did you mean 'embed.weight'");
    add("inspect", 2, "--tensor is needed");
    add("analyze --threads 0", 2, "--threads");
    add("analyze --colour", 2, "--colour");
    add("analyse", 2, "analyse");
    add("report --output folder", 2, "WORKSPACE");
    add("report /no/such/file", 2, "--output is needed");
    add("report /no/such/file --output folder", 1, "/no/such/file: cannot open");
  }

  void one_line_names_the_cause() {
    QFETCH(const QString, command);
    QFETCH(const int, exit_code);
    QFETCH(const QString, cause);
    const Outcome outcome = run_cli(command.split(' '));
    QS_CONTAINS(outcome.errors, cause);
    QCOMPARE(outcome.errors.count('\n'), 1);
    QCOMPARE(outcome.exit_code, exit_code);
    QCOMPARE(outcome.output, "");
  }

  void an_output_never_replaces_an_input() {
    const QTemporaryDir folder;
    const QString weights = write_small_gpt2(folder.path()) + "/model.safetensors";
    const QByteArray before = read_file(weights);
    QVERIFY(QFile::link(weights, folder.filePath("link.csv")));
    QS_CONTAINS(run_cli({"analyze", folder.path(), "--csv", folder.filePath("link.csv")}).errors,
                "one of the inputs");
    QCOMPARE(read_file(weights), before);
  }

  void an_output_never_replaces_a_codebook() {
    const QTemporaryDir folder;
    const QString levels = write_file(folder.filePath("levels.csv"), "-1\n0\n0.5\n1\n");
    for (const char* command :
         {"analyze", "survey", "inspect random:normal:64", "plan --bits 9", "memory", "bench"}) {
      const QStringList options = {"--format", "codebook:file=" + levels, "--csv", levels};
      QS_CONTAINS(run_cli(QString(command).split(' ') + options).errors, "one of the inputs");
    }
    QCOMPARE(read_file(levels), "-1\n0\n0.5\n1\n");
  }

  void a_failed_write_leaves_the_old_file_whole() {
    const QTemporaryDir folder;
    const QString path = write_file(folder.filePath("a.csv"), "old");
    const Outcome outcome =
        run_program("sh", {"-c", R"(ulimit -f 1; exec "$0" analyze --csv "$1")", cli_program(), path});
    QS_CONTAINS(outcome.errors, "a.csv: cannot write");
    QCOMPARE(read_file(path), "old");
    QCOMPARE(files_in(folder), QStringList{"a.csv"});
  }

  void an_interrupt_stops_the_work_and_writes_nothing() {
    const QTemporaryDir folder;
    QProcess process;
    process.start(cli_program(),
                  {"analyze", "random:normal:1000000x1000000", "--csv", folder.filePath("a.csv")});
    QVERIFY(process.waitForStarted());
    // A second thread means that signals are being handled.
    QTRY_VERIFY(QDir(QString("/proc/%1/task").arg(process.processId()))
                    .entryList(QDir::Dirs | QDir::NoDotAndDotDot)
                    .size() > 1);
    kill(static_cast<pid_t>(process.processId()), SIGINT);
    QVERIFY(process.waitForFinished());
    QCOMPARE(process.exitCode(), 130);
    QCOMPARE(files_in(folder), QStringList());
  }
};

QTEST_GUILESS_MAIN(FailuresTest)
#include "failures_test.moc"
