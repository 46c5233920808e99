#include <QTemporaryDir>

#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace quantscope::test;

class ImportanceTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;
  // Under int8 the step is 1, so the errors are 0, 0.25, 0.5 and 0.
  std::vector<float> values_ = {127, 1.25F, 2.5F, 3};
  QString model_ = write_file(
      folder_.filePath("model"),
      safetensors({{"a.weight", {2, 2}, values_}, {"b.weight", {2, 2}, values_}, {"c.bias", {2}, {1, 2}}}));

  QString own_file(const std::vector<NamedTensor>& tensors, const QByteArray& version = "1") {
    const QByteArray plain = safetensors(tensors);
    const qsizetype length = values_in<qint64>(plain.first(8))[0];
    const QByteArray metadata =
        QByteArray("{'__metadata__':{'quantscope_importance':'" + version + "'},").replace('\'', '"');
    return write_file(folder_.filePath("own"),
                      safetensors_with_header(metadata + plain.mid(9, length - 1), plain.mid(8 + length)));
  }

  QList<CsvRow> analyzed(const QString& importance, const QStringList& more = {}) {
    return cli_table(QStringList{"analyze", model_, "--format", "int8", "--importance", importance} + more);
  }

  static double by_columns() {
    return 10 * std::log10((1 * (127 * 127 + 6.25) + 4 * (1.5625 + 9)) / (1 * 0.25 + 4 * 0.0625));
  }

 private Q_SLOTS:
  // Both matrices have the same errors, so their costs are as their inputs' mean squares, 1 to 9.
  void the_hardest_hit_is_the_costliest() {
    const QString file = own_file({{"a.weight.input", {1, 2}, {1, 1}}, {"b.weight.input", {1, 2}, {9, 9}}});
    QCOMPARE(cells(analyzed(file, {"--summary"})[0], "worst_tensor costliest_tensor"), "a.weight b.weight");
    QS_CONTAINS(run_cli({"analyze", model_, "--format", "int8", "--importance", file}).output,
                "Hit hardest is b.weight, with 90.0 % of the cost under int8.");
  }

  void the_shape_in_our_file_gives_the_axis() {
    const QString file =
        own_file({{"model.a.weight.input", {1, 2}, {1, 4}}, {"model.b.weight.input", {2, 1}, {1, 4}}});
    for (const QStringList& rules : {QStringList(), QStringList{"--axis", "*=1"}}) {
      const QList<CsvRow> rows = analyzed(file, rules);
      QS_NEAR(rows[0]["weighted_sqnr_db"].toDouble(), by_columns(), 1e-9);
      QS_NEAR(rows[1]["weighted_sqnr_db"].toDouble(),
              10 * std::log10((127 * 127 + 1.5625 + 4 * 15.25) / (0.0625 + 4 * 0.25)), 1e-9);
      QCOMPARE(cells(rows[0], "cost status"), "0.5 ok");
      QCOMPARE(cells(rows[2], "weighted_sqnr_db status"), " ok");
    }
    QCOMPARE(analyzed(file)[0]["sqnr_db"], cli_table({"analyze", model_, "--format", "int8"})[0]["sqnr_db"]);
    QCOMPARE(analyzed(file, {"--summary"})[0]["cost"], "1.5625");
    QCOMPARE(cli_table({"survey", model_, "--format", "int8", "--importance", file})[0]["cost"], "1.5625");
  }

  void sensitivities_change_the_cost_and_not_the_sqnr() {
    const QString file = own_file({{"a.weight.input", {1, 2}, {1, 4}},
                                   {"a.weight.input_by_loss", {1, 2}, {2, 3}},
                                   {"a.weight.output_sensitivity", {2, 1}, {8, 16}}});
    const CsvRow row = analyzed(file)[0];
    QS_NEAR(row["weighted_sqnr_db"].toDouble(), by_columns(), 1e-9);
    QCOMPARE(row["cost"].toDouble(), 0.5 * (8 * 3 * 0.0625 + 16 * 2 * 0.25));
    const CsvRow uncovered =
        cli_table({"plan", model_, "--bits", "32", "--format", "int8", "--importance", file})[1];
    QCOMPARE(uncovered["cost"].toDouble(), 0.5 * 2.5 * 12 * 0.3125);
    QCOMPARE(uncovered["status"], "importance does not cover it");
  }

  // The errors of the columns are (0, 0.5) and (0.25, 0) in size, so with equal rows half of each is shared.
  void a_softmax_cancels_most_of_what_the_rows_share() {
    const QString file = own_file({{"a.weight.input", {1, 2}, {1, 4}},
                                   {"a.weight.output_sensitivity", {1}, {2}},
                                   {"a.weight.feeds_softmax", {1}, {1}}});
    QS_NEAR(analyzed(file)[0]["cost"].toDouble(), 0.5 * (1 - 0.95 / 2), 1e-12);
  }

  void importance_that_fits_nothing_changes_no_cost() {
    const QString file = own_file({{"a.weight.input", {1, 3}, {5, 5, 5}}});
    const CsvRow row =
        cli_table({"plan", model_, "--bits", "32", "--format", "int8", "--importance", file})[0];
    QCOMPARE(cells(row, "cost cost_basis"), "0.3125 weight_error");
  }

  void a_dump_gives_the_mean_square_of_each_channel() {
    const QList<CsvRow> rows = analyzed(
        write_file(folder_.filePath("dump"),
                   safetensors({{"a", {1, 2, 2}, {1, 2, -1, -2}}, {"b.weight", {1, 3}, {1, 2, 3}}})));
    QS_NEAR(rows[0]["weighted_sqnr_db"].toDouble(), by_columns(), 1e-9);
    QCOMPARE(cells(rows[1], "weighted_sqnr_db status"),
             " importance's width differs: it has 3 channels, and the tensor 2");

    const QString lone = write_file(folder_.filePath("inputs.csv"), "1 2\n-1 2\n");
    QS_CONTAINS(run_cli({"analyze", model_, "--importance", lone}).errors, "write GLOB=FILE");
    QCOMPARE(analyzed("b.*=" + lone)[0]["status"], "importance does not cover it");
    QS_NEAR(analyzed("b.*=" + lone)[1]["weighted_sqnr_db"].toDouble(), by_columns(), 1e-9);
  }

  void both_forms_of_imatrix_agree_with_numpy() {
    for (const char* name : {"plan/imatrix.gguf", "plan/imatrix.dat"}) {
      QList<CsvRow> rows = cli_table(
          {"analyze", fixture("plan/model.gguf"), "--format", "q4_0", "--importance", fixture(name)});
      QCOMPARE(rows.last()["status"], "importance does not cover it");
      rows.removeIf([](const CsvRow& row) { return row["cost"].isEmpty(); });
      const QList<CsvRow> expected = parse_csv(read_file(fixture("plan/weighted.csv")));
      QCOMPARE(rows.size(), expected.size());
      for (qsizetype i = 0; i < rows.size(); ++i) {
        QCOMPARE(rows[i]["tensor"], expected[i]["tensor"]);
        for (const char* column : {"weighted_sqnr_db", "cost"})
          QS_NEAR(rows[i][column].toDouble(), expected[i][column].toDouble(), 1e-5);
      }
    }
  }

  void an_imatrix_finds_the_names_of_transformers() {
    const QString model = write_file(
        folder_.filePath("llama"),
        safetensors({{"model.layers.0.self_attn.q_proj.weight", {1, 32}, std::vector<float>(32, 1)},
                     {"vision.layers.0.self_attn.q_proj.weight", {1, 32}, std::vector<float>(32, 1)}}));
    const QList<CsvRow> rows =
        cli_table({"analyze", model, "--format", "int8", "--importance", fixture("plan/imatrix.dat")});
    QCOMPARE(rows[0]["status"], "ok");
    QCOMPARE(rows[1]["status"], "importance does not cover it");
  }

  void a_bad_file_is_refused_with_its_cause() {
    const auto refusal = [&](const QString& file, const QStringList& more = {}) {
      const Outcome outcome = run_cli(QStringList{"analyze", model_, "--importance", file} + more);
      return outcome.exit_code == 1 ? outcome.errors : "not refused";
    };
    QS_CONTAINS(refusal(own_file({{"a.input", {1, 2}, {1, -4}}})), "'a' is negative or not finite");
    QS_CONTAINS(refusal(own_file({{"a.input", {2, 2}, values_}})), "must lie along one axis");
    QS_CONTAINS(refusal(own_file({{"a.input", {1, 2}, {1, 4}}}, "2")), "use a newer QuantScope");
    QS_CONTAINS(refusal(own_file({{"a.input", {1, 2}, {1, 4}}}), {"--csv", folder_.filePath("own")}),
                "one of the inputs");
    QS_CONTAINS(refusal(model_), "the source itself");
    QS_CONTAINS(refusal(fixture("plan/model.gguf")), "not an importance matrix");
    QS_CONTAINS(refusal(fixture("plan/imatrix.dat")), "covers no matrix");
    QS_CONTAINS(
        refusal(write_file(folder_.filePath("cut"), read_file(fixture("plan/imatrix.dat")).first(100))),
        "truncated");
  }
};

QTEST_GUILESS_MAIN(ImportanceTest)
#include "importance_test.moc"
