#include <QDateTime>
#include <QRegularExpression>
#include <QTemporaryDir>
#include <QThread>
#include <numeric>

#include "engine/analyses/benchmark/timing.h"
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
      for (const char* column :
           {"device", "processor", "vector_width", "version", "system", "compiler", "spread", "noisy"})
        QVERIFY2(!rows[i][column].isEmpty(), column);
      QVERIFY(rows[i].contains("card") && rows[i].contains("commit"));
      QCOMPARE(rows[i]["cores"].toInt(), QThread::idealThreadCount());
      const QDateTime date = QDateTime::fromString(rows[i]["date"], Qt::ISODate);
      QVERIFY(date.isValid() && std::abs(date.secsTo(QDateTime::currentDateTimeUtc())) < 3600);
    }
  }

  void the_kernels_of_a_model_count_their_work() {
    const QList<CsvRow> rows =
        cli_table(small_ + QStringList{"--kernel", "matmul", "--kernel", "forward", "--kernel", "decode"});
    QMap<QString, CsvRow> named;
    for (const CsvRow& row : rows) named[row["kernel"] + ' ' + row["variant"]] = row;
    QCOMPARE(named.keys(), QStringList({"decode awq", "decode bitsandbytes", "decode compressed-tensors",
                                        "decode gptq", "forward f32", "matmul f32"}));
    const auto billions = [&](const char* name, const char* column) {
      return named[name][column].toDouble() * named[name]["median_seconds"].toDouble() * 1e9;
    };
    // Each weight is multiplied and added once for each of 256 tokens.
    QS_NEAR(billions("matmul f32", "gflops"), 2 * 256 * 65536, 1e-6);
    QVERIFY(named["forward f32"]["gflops"].toDouble() > 0);
    // A group of 128 has 64 bytes of codes, a 16-bit scale and a 4-bit zero point.
    QS_NEAR(billions("decode gptq", "gb_per_second"), 512 * 66.5, 1e-6);
  }

  // The ranks are those of the sign test's table: 2 and 8 of nine samples, and 6 and 15 of twenty.
  void the_median_has_an_interval_from_its_samples() {
    using quantscope::timing_of;
    const quantscope::Timing nine = timing_of({109, 101, 108, 102, 107, 103, 106, 104, 105});
    QCOMPARE(nine.median, 105);
    QS_NEAR(nine.spread.value_or(0), 4.0 / 105, 1e-12);
    QVERIFY(!nine.is_noisy());
    QCOMPARE(std::pair(nine.median_interval->low, nine.median_interval->high), std::pair(102.0, 108.0));
    std::vector<double> samples(20);
    std::iota(samples.begin(), samples.end(), 1);
    const quantscope::Timing twenty = timing_of(samples);
    QCOMPARE(std::pair(twenty.median_interval->low, twenty.median_interval->high), std::pair(6.0, 15.0));
    QVERIFY(twenty.is_noisy());
    QVERIFY(!timing_of({1, 2, 3, 4, 5}).median_interval);
  }

  void a_speed_up_within_the_noise_is_no_change() {
    using quantscope::speedup_over;
    const auto between = [](double low, double median, double high) {
      return quantscope::timing_of({low, median, median, median, median, high});
    };
    const quantscope::Speedup clear = speedup_over(between(18, 20, 22), between(8, 10, 12));
    QCOMPARE(clear.ratio, 2);
    QCOMPARE(std::pair(clear.interval->low, clear.interval->high), std::pair(1.5, 2.75));
    QCOMPARE(clear.change(), "faster");
    QCOMPARE(speedup_over(between(8, 10, 12), between(18, 20, 22)).change(), "slower");
    QCOMPARE(speedup_over(between(11, 13, 15), between(8, 10, 12)).change(), "no change");
    QCOMPARE(speedup_over(between(103, 103, 103), between(100, 100, 100)).change(), "no change");
    QCOMPARE(speedup_over(quantscope::timing_of({20}), between(8, 10, 12)).change(), "unknown");
  }

  void stored_reports_of_every_version_serve_as_baselines() {
    for (const char* name : {"stored/benchmark-1.csv", "stored/benchmark-2.csv"}) {
      const CsvRow stored = parse_csv(read_file(fixture(name))).back();
      QStringList arguments = {"bench", "--baseline", fixture(name), "--format", stored["variant"]};
      for (const QString column : {"kernel", "backend", "threads", "elements"})
        arguments << "--" + column << stored[column];
      QCOMPARE(cli_table(arguments).back()["baseline_seconds"], stored["median_seconds"]);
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
         "line 2: median_seconds must be a number"},
        // Its texts are long enough to be on the heap when the number is refused.
        {{"--overlay",
          write_file(folder_.filePath("long.csv"),
                     "kernel,variant,backend,threads,elements,processor,median_seconds\n"
                     "analyze,nf4:block=128:scale=dq,cpu,1,8,A processor with a long name,fast\n")},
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
