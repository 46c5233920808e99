// Every kind of file that the command line writes, when the disk fills or the process is killed.
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTemporaryDir>

#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace quantscope::test;

class WritesTest : public QObject {
  Q_OBJECT

  static Outcome run_in(const QTemporaryDir& folder, const QString& script,
                        const QStringList& environment = {}) {
    return run_program("sh", {"-c", "cd \"$1\"; " + script, cli_program(), folder.path()}, environment);
  }

 private Q_SLOTS:
  void a_write_that_ends_early_leaves_what_was_there_data() {
    QTest::addColumn<QString>("command");
    for (const QString& command : QStringList{
             "analyze model --csv out", "analyze model --save out",
             "plan sample --bits 9 --format nf4 --output out", "export model --format nf4 --output out",
             "export model/model.safetensors --format nf4 --output out",
             "export model/model.safetensors --format nf4 --packed --output out",
             "export model.gguf --format q8_0 --output out",
             "export sample-lm --runtime llama.cpp --format q8_0 --output out",
             "export sample-lm --runtime bitsandbytes --format nf4 --output out",
             "export model.gguf --format q8_0 --llama-quantize --output out",
             "adam random:normal:999 --steps 1 --optimizer adam8 --output out"})
      QTest::newRow(qPrintable(command)) << command;
  }

  void a_write_that_ends_early_leaves_what_was_there() {
    QFETCH(const QString, command);
    const QTemporaryDir folder;
    write_small_gpt2(folder.filePath("model"));
    write_file(folder.filePath("model.gguf"), read_file(fixture("plan/model.gguf")));
    QCOMPARE(run_in(folder, "exec \"$0\" " + command).exit_code, 0);
    const auto before = files_within(folder.path());

    const Outcome full = run_in(folder, "ulimit -f 0; exec \"$0\" " + command);
    QS_CONTAINS(full.errors, "cannot write: File too large");
    QCOMPARE(full.exit_code, 1);
    QCOMPARE(files_within(folder.path()), before);

    const Outcome killed = run_in(folder, "LD_PRELOAD=" KILL_AT_SYNC " exec \"$0\" " + command,
                                  {"ASAN_OPTIONS=verify_asan_link_order=0"});
    QCOMPARE(killed.exit_code, -1);
    QCOMPARE(files_within(folder.path()), before);
  }

  void save_holds_the_table_of_any_command_data() {
    QTest::addColumn<QString>("command");
    for (const char* command :
         {"list model", "formats", "compare model model", "ste curve --at=-1", "adam --params 99 --steps 2",
          "memory --params 7B", "analyze --seed 4 --format nf4",
          "analyze model --format codebook:file=levels.csv"})
      QTest::newRow(command) << command;
  }

  void save_holds_the_table_of_any_command() {
    QFETCH(const QString, command);
    const QTemporaryDir folder;
    write_small_gpt2(folder.filePath("model"));
    write_file(folder.filePath("levels.csv"), "-1\n0\n0.5\n1\n");
    const Outcome outcome = run_in(folder, "exec \"$0\" " + command + " --csv - --save w.json");
    QCOMPARE(outcome.exit_code, 0);
    const QByteArray saved = read_file(folder.filePath("w.json"));
    QVERIFY(!saved.contains(folder.path().toUtf8()));
    const QJsonValue table = QJsonDocument::fromJson(saved)["results"][0]["tables"][0];
    const QList<CsvRow> rows = parse_csv(outcome.output);
    QCOMPARE(table["rows"].toArray().size(), rows.size());
    QCOMPARE(table["columns"].toArray().size(), rows[0].size());
    QCOMPARE(table["rows"][0][0].toVariant().toString(), rows[0][table["columns"][0].toString()]);
    QS_CONTAINS(run_cli({"list", folder.filePath("w.json")}).errors, "this is a workspace");
  }

  void save_replaces_no_input_and_no_other_output() {
    const QTemporaryDir folder;
    write_small_gpt2(folder.filePath("model"));
    const auto before = files_within(folder.path());
    for (const char* command : {"list model", "export model --format nf4 --output out"})
      QCOMPARE(run_in(folder, QString("exec \"$0\" %1 --save model/config.json").arg(command)).exit_code, 1);
    QS_CONTAINS(run_cli({"formats", "--save", folder.filePath("model/config.json")}).errors,
                "is not a workspace");
    QS_CONTAINS(run_in(folder, "exec \"$0\" list --csv a --save ./a").errors, "name the same file");
    QCOMPARE(files_within(folder.path()), before);
  }

  void a_seed_in_the_samples_spec_is_that_of_the_option() {
    const auto table = [](const QStringList& source) {
      return cli_table(QStringList{"analyze", "--format", "nf4"} + source);
    };
    QCOMPARE(table({"sample:seed=4"}), table({"--seed", "4"}));
    QVERIFY(table({"sample:seed=4"}) != table({"sample"}));
  }
};

QTEST_GUILESS_MAIN(WritesTest)
#include "writes_test.moc"
