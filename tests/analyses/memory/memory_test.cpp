#include <QTemporaryDir>

#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace quantscope::test;

class MemoryTest : public QObject {
  Q_OBJECT

  static QList<CsvRow> table(const QString& arguments) { return cli_table(arguments.split(' ')); }

 private Q_SLOTS:
  void memory_of_a_count_and_of_a_model() {
    const QString names = "params weight_bytes gradient_bytes state_bytes total_bytes";
    const QList<CsvRow> typed =
        table("memory --params 7B --format nf4 --optimizer adam8 --optimizer adam32 --card-gib 48");
    QCOMPARE(cells(typed[0], names + " fits"),
             "7000000000 3937500000 28000000000 14218750000 46156250000 yes");
    QCOMPARE(cells(typed[1], "state_bytes fits"), "56000000000 no");
    const QTemporaryDir folder;
    const std::vector<float> values(512, 1);
    const QString model = write_file(folder.filePath("model"), safetensors({{"w", {8, 64}, values},
                                                                            {"b", {512}, values},
                                                                            {"w.exp_avg", {8, 64}, values},
                                                                            {"w.exp_avg_sq", {8, 64}, values},
                                                                            {"w.step", {}, {1}}}));
    const QList<CsvRow> rows =
        table("memory " + model +
              " --format int8:block=row --optimizer adam8 --gradient-dtype bf16 --times 1 --times 10");
    QCOMPARE(cells(rows[0], names + " times"), "1024 2592 2048 2080 6720 1");
    QCOMPARE(cells(rows[1], "params total_bytes times"), "10240 67200 10");
    for (const char* count :
         {"1.5M", "1,5m", " 1500 k", "1,500,000", "1_500_000", "15e5", "0.0015B", "1.500.000"})
      QCOMPARE(cli_table({"memory", "--params", count})[0]["params"], "1500000");
  }

  void a_count_is_no_obstacle_to_blocks() {
    // 3,907 blocks hold the values, each with 256 codes and a scale for each moment.
    QCOMPARE(table("memory --params 1000001 --optimizer adam8-torchao")[0]["state_bytes"].toInt(),
             2 * 3907 * 260);
  }

  void bad_values_are_named() {
    for (const auto& [arguments, message] : std::initializer_list<std::pair<const char*, const char*>>{
             {"memory --params 1,500M", "could be read in two ways"},
             {"memory --params 0.5", "not a whole number"},
             {"memory --params 7GB", "'7GB' is not a number"},
             {"memory sample --params 7B", "do not go together"}}) {
      const Outcome outcome = run_cli(QString(arguments).split(' '));
      QVERIFY(outcome.exit_code > 0 && outcome.output.isEmpty());
      QS_CONTAINS(outcome.errors, message);
    }
  }
};

QTEST_GUILESS_MAIN(MemoryTest)
#include "memory_test.moc"
