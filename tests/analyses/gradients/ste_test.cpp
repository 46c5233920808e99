#include <QTemporaryDir>

#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace quantscope::test;

class SteCommandTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;
  QString weights_ = write_file(folder_.filePath("w"),
                                safetensors({{"w", {2, 2}, {0.25, -1, 3, 6}}, {"bias", {2}, {9, 9}}}));

 private Q_SLOTS:
  void a_curve_by_hand() {
    const QList<CsvRow> rows = cli_table({"ste", "curve", "--estimator", "lsq", "--scale", "2", "--upstream",
                                          "-3", "--at", "-8", "--at", "3"});
    const QString names = "estimator x code forward grad_input grad_scale grad_numeric";
    QCOMPARE(cells(rows[0], names), "lsq-simple -8 -4 -8 -3 0 0");
    QCOMPARE(cells(rows[2], names), "lsq-paper -8 -4 -8 0 12 0");
    QCOMPARE(cells(rows[3], names), "lsq-paper 3 2 4 -3 -1.5 -15000");
    const QList<CsvRow> even = cli_table({"ste", "curve", "--from", "-1", "--to", "1", "--points", "21"});
    QCOMPARE(even.size(), 7 * 21);
    QCOMPARE(even[3]["x"], "-0.7");
  }

  void a_probe_takes_its_upstream_gradient_from_a_file() {
    const QString upstream = write_file(folder_.filePath("g"), safetensors({{"any", {2, 2}, {4, 0, 0, 3}}}));
    const CsvRow row = cli_table({"ste", "probe", weights_, "--tensor", "w", "--scale", "1", "--estimator",
                                  "lsq-simple", "--upstream-file", upstream})[0];
    QCOMPARE(cells(row, "tensor bits scale dead_share clipped_share grad_norm_ratio grad_scale"),
             "w 3 1 0.25 0.25 0.8 -10");
    QS_CONTAINS(run_cli({"ste", "probe", weights_, "--upstream-file", upstream}).errors,
                "no upstream gradient named 'bias'");
    QS_CONTAINS(run_cli({"ste", "probe", weights_, "--tensor", "bias", "--upstream-file", upstream}).errors,
                "has shape 2x2, but tensor 'bias' has 2");
    QS_CONTAINS(
        run_cli({"ste", "probe", weights_, "--tensor", "w", "--upstream-file", upstream, "--csv", upstream})
            .errors,
        "input");
  }

  void totals_leave_out_the_vectors() {
    const CsvRow row =
        cli_table({"ste", "probe", weights_, "--scale", "1", "--estimator", "clipped", "--summary"})[0];
    QCOMPARE(cells(row, "elements dead_share"), "4 0.5");
  }

  void learning_and_training_have_a_row_for_each_step() {
    const QList<CsvRow> path = cli_table(
        {"ste", "learn", weights_, "--include", "w", "--scale", "1", "--steps", "2", "--lr", "0.1"});
    QCOMPARE(path.size(), 6);
    // The errors are -0.25, 0, 0 and -3.
    QCOMPARE(cells(path[0], "tensor estimator step scale mse grad_scale"),
             "w lsq-simple 0 1 2.265625 4.53125");
    const QList<CsvRow> runs = cli_table(
        {"ste", "train", "--estimator", "fake-quant", "--steps", "1", "--seeds", "1", "--seed", "7"});
    QCOMPARE(runs.size(), 6);
    QCOMPARE(cells(runs[3], "estimator bits seed step dead_share status"), "round-after 3 7 1  ok");
    QS_NEAR(runs[4]["loss"].toDouble(), std::log(10), 0.05);
  }

  void bad_values_are_named_data() {
    QTest::addColumn<QString>("message");
    for (const auto& [arguments, message] : std::initializer_list<std::pair<const char*, const char*>>{
             {"curve --scale 0", "must be above zero, not 0"},
             {"probe --scale -0.5", "not -0.5"},
             {"learn --scale nan", "not 'nan'"},
             {"train --scale 1e-60", "too small for float32: 1e-60"},
             {"curve --bits 9", "from 2 to 8, not '9'"},
             {"train --bits 1", "from 2 to 8, not '1'"},
             {"curve --from 2 --to 2", "from 2 to 2 is empty"},
             {"curve --at 1 --points 5", "--at and --points do not go together"},
             {"curve --sigma 0", "sigma must be above zero"},
             {"curve --estimator lsq2", "unknown estimator 'lsq2'"},
             {"probe --upstream twos", "not 'twos'"},
             {"train --seeds 0", "seeds must be from 1"},
             {"", "curve, probe, learn or train"}}) {
      QTest::newRow(arguments) << message;
    }
  }

  void bad_values_are_named() {
    QFETCH(const QString, message);
    const Outcome outcome =
        run_cli(QString("ste %1").arg(QTest::currentDataTag()).split(' ', Qt::SkipEmptyParts));
    QVERIFY(outcome.exit_code > 0 && outcome.output.isEmpty());
    QS_CONTAINS(outcome.errors, message);
  }
};

QTEST_GUILESS_MAIN(SteCommandTest)
#include "ste_test.moc"
