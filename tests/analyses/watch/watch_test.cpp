#include <QTemporaryDir>

#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace quantscope::test;

class WatchTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;
  QString stored_ = fixture("stored/watch-1.jsonl");

  QString log_of(const QByteArray& text) { return write_file(folder_.filePath("run.jsonl"), text); }

  static QString rows_of(const QStringList& arguments, const QString& columns) {
    QStringList rows;
    for (const CsvRow& row : cli_table(QStringList{"watch"} + arguments))
      rows.append(cells(row, columns).simplified());
    return rows.join("; ");
  }

 private Q_SLOTS:
  void a_log_of_version_1_gives_its_tables() {
    const QString metrics = " variant sqnr_db dead_share update_error v_zero_share";
    QCOMPARE(rows_of({stored_}, "step" + metrics + " verdict worst_tensor"),
             "10 nf4 20.5 b.weight; 10 lsq-paper 0.02 a.weight; 10 adam8-bnb 0.03 0 safe a.weight; "
             "20 nf4 19.25 b.weight; 20 lsq-paper 0.04 a.weight; 20 adam8-bnb 0.25 0.125 doubtful a.weight");
    QCOMPARE(rows_of({stored_, "--tensor", "b.weight"}, "step" + metrics),
             "10 nf4 20; 10 lsq-paper 0.01; 20 nf4 18; 20 lsq-paper 0.02");
    QCOMPARE(rows_of({stored_, "--summary"}, "tensor" + metrics),
             "a.weight nf4 inf; a.weight lsq-paper 0.06; a.weight adam8-bnb 0.25 0.125; "
             "b.weight nf4 18; b.weight lsq-paper 0.02");
    QCOMPARE(cli_table({"watch", stored_, "--by", "tensor"}).size(), 10);
    const QString output = run_cli({"watch", stored_}).output;
    QS_CONTAINS(output,
                "nf4 has an SQNR of 19.25 dB (20.50 dB at step 10); the worst is b.weight, at 18.00 dB.");
    QS_CONTAINS(output, "Warning: Since step 20: A warning.");
  }

  void a_log_that_is_cut_anywhere_keeps_its_finished_records() {
    const QByteArray whole = read_file(stored_);
    for (qsizetype size = whole.indexOf('\n'); size <= whole.size(); size += 37) {
      const Outcome outcome = run_cli({"watch", log_of(whole.left(size)), "--csv", "-"});
      QCOMPARE(outcome.errors.contains("damaged"), false);
      QCOMPARE(parse_csv(outcome.output).size(), 3 * (whole.left(size + 1).count('\n') - 1));
    }
  }

  void damage_and_a_restart_are_told() {
    const QString path = log_of(
        read_file(stored_) + "{\"step\":30,\"ser\n" +
        R"({"step":25,"run_start":15,"tensors":[],"series":[{"metric":"sqnr_db","variant":"q","values":[]}]})");
    QCOMPARE(rows_of({path}, "step"), "10; 10; 10; 25");
    const Outcome outcome = run_cli({"watch", path});
    QS_CONTAINS(outcome.output, "1 damaged line");
    QS_CONTAINS(outcome.output, "it replaces 1 record");
  }

  void other_files_and_uses_are_refused() {
    QS_CONTAINS(run_cli({"watch", fixture("metrics.csv")}).errors, "not the log");
    QS_CONTAINS(run_cli({"watch", stored_, "--tensor", "c"}).errors, "no tensor is named 'c'");
    QS_CONTAINS(run_cli({"watch", log_of("{\"quantscope_watch\":2}\n")}).errors, "version");
    QS_CONTAINS(run_cli({"analyze", stored_}).errors, "quantscope-cli watch");
    QS_CONTAINS(run_cli({"list", "--csv", log_of(read_file(stored_))}).errors, "the log of a training run");
    QS_CONTAINS(run_cli({"analyze", "memory:dict"}).errors, "memory of a Python process");
  }
};

QTEST_GUILESS_MAIN(WatchTest)
#include "watch_test.moc"
