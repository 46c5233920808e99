#include <QRegularExpression>
#include <QTemporaryDir>

#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace quantscope::test;

class BenchTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;
  QStringList small_ = {"bench",     "--elements", "65536",     "--repeats", "3",
                        "--backend", "cpu",        "--threads", "1"};

 private Q_SLOTS:
  void a_report_has_every_combination_and_consistent_figures() {
    const QList<CsvRow> rows = cli_table(small_ + QStringList{"--threads", "2", "--backend", "reference"});
    QCOMPARE(rows.size(), 2 * 2 * (2 + 3 * 2 + 1 + 2));
    // int8 reads its values twice. An NF4 value takes half a byte, and its scale a sixteenth.
    const QList<double> bytes_per_value = {4, 8, 9, 4.5625, 5, 4.5625, 8, 4, 16, 28, 16.0625};
    for (qsizetype i = 0; i < rows.size(); ++i) {
      const auto number = [&](const char* column) { return rows[i][column].toDouble(); };
      QVERIFY(0 < number("min_seconds") && number("min_seconds") <= number("median_seconds") &&
              number("median_seconds") <= number("max_seconds"));
      QS_NEAR(number("elements_per_second") * number("median_seconds"), 65536, 1e-6);
      QS_NEAR(number("gb_per_second") * 1e9 / number("elements_per_second"), bytes_per_value[i % 11], 1e-4);
      const CsvRow& limit =
          rows[i / 11 * 11 + (rows[i]["kernel"] == "read" || rows[i]["kernel"] == "analyze" ? 0 : 1)];
      QS_NEAR(number("limit_share"), number("gb_per_second") / limit["gb_per_second"].toDouble(), 1e-12);
      for (const char* column : {"device", "processor", "vector_width", "version"})
        QVERIFY2(!rows[i][column].isEmpty(), column);
      QVERIFY(rows[i].contains("card"));
    }
  }

  void an_earlier_report_gives_ratios_however_it_was_saved() {
    for (const char* report :
         {"kernel,variant,backend,threads,elements,median_seconds\nanalyze,nf4:block=64,CPU,1,65\u00A0536,0."
          "25\n",
          "\xEF\xBB\xBFMy "
          "laptop\r\n\r\nKernel;Variant;Backend;Threads;Elements;Median_seconds\r\nanalyze;nf4;cpu;1;65.536;"
          "0,25\r\n"}) {
      const QList<CsvRow> rows =
          cli_table(small_ + QStringList{"--kernel", "analyze", "--baseline",
                                         write_file(folder_.filePath("old.csv"), report)});
      QCOMPARE(rows.at(0)["speedup"], "");
      QCOMPARE(rows.at(1)["baseline_seconds"], "0.25");
      QS_NEAR(rows.at(1)["speedup"].toDouble() * rows.at(1)["median_seconds"].toDouble(), 0.25, 1e-12);
    }
  }

  void our_own_report_reads_back_and_is_never_replaced_by_its_comparison() {
    const QString path = folder_.filePath("report.csv");
    QCOMPARE(run_cli(small_ + QStringList{"--csv", path}).exit_code, 0);
    const QList<CsvRow> earlier = parse_csv(read_file(path));
    const QList<CsvRow> now = cli_table(small_ + QStringList{"--baseline", path});
    for (qsizetype i = 0; i < now.size(); ++i)
      QCOMPARE(now[i]["baseline_seconds"], earlier.at(i)["median_seconds"]);
    QS_CONTAINS(run_cli(small_ + QStringList{"--baseline", path, "--csv", path}).errors, "one of the inputs");
  }

  void bad_requests_get_a_clear_error() {
    const std::vector<std::pair<QStringList, QString>> cases = {
        {{"--repeats", "0"}, "repeats must be from 1"},
        {{"--elements", "1000000000000000"}, "do not fit in memory"},
        {{"--baseline", fixture("metrics.csv")}, "metrics.csv: not a QuantScope benchmark report"},
        {{"--baseline",
          write_file(folder_.filePath("bad.csv"),
                     "kernel,variant,backend,threads,elements,median_seconds\nread,,cpu,1,8,fast\n")},
         "line 2: median_seconds must be a number"}};
    for (const auto& [arguments, cause] : cases) {
      const Outcome outcome = run_cli(QStringList{"bench"} + arguments);
      QS_CONTAINS(outcome.errors, cause);
      QCOMPARE(outcome.exit_code, 1);
    }
  }

  void without_a_gpu_cuda_is_an_error_with_its_cause() {
    for (const char* command : {"analyze", "bench", "selftest"}) {
      const Outcome outcome = run_cli({command, "--backend", "cuda"}, {"CUDA_VISIBLE_DEVICES="});
      QVERIFY2(outcome.errors.contains(QRegularExpression("'cuda' is unavailable: .*(driver|without CUDA)")),
               qPrintable(outcome.errors));
      QCOMPARE(outcome.exit_code, 1);
    }
  }

  void selftest_tells_passed_from_unavailable() {
    const Outcome outcome = run_cli({"selftest", "--csv", "-"}, {"CUDA_VISIBLE_DEVICES="});
    QCOMPARE(outcome.exit_code, 0);
    QSet<QString> verdicts;
    for (const CsvRow& row : parse_csv(outcome.output)) verdicts.insert(row["backend"] + ' ' + row["status"]);
    QCOMPARE(verdicts, (QSet<QString>{"reference passed", "cpu passed", "cuda unavailable"}));
  }
};

QTEST_GUILESS_MAIN(BenchTest)
#include "bench_test.moc"
