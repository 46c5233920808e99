#include <QTemporaryDir>

#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace quantscope::test;

class CoverageTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;
  QByteArray values_ = bytes_of<float>({127, 1.25F, 2.5F, 3});

  // The weight of 8x8 lacks its zero points, so of 68 values to quantize only 4 can be read.
  QString partial_ = write_file(folder_.filePath("partial/model.safetensors"),
                                safetensors_of_arrays({{"embed.weight", "F32", {2, 2}, values_},
                                                       {"norm.weight", "F32", {4}, values_},
                                                       {"p.qweight", "I32", {8, 1}, QByteArray(32, 0)},
                                                       {"p.scales", "F32", {1, 8}, QByteArray(32, 0)},
                                                       {"position_ids", "I64", {1, 2}, QByteArray(16, 0)},
                                                       {"rotary.inv_freq", "F32", {4}, values_},
                                                       {"state.0.exp_avg", "F32", {2, 2}, values_},
                                                       {"state.0.exp_avg_sq", "F32", {2, 2}, values_}}));

  // The finding follows the table and an empty line.
  static QString finding_of(const QStringList& arguments) {
    return QString(run_cli(arguments).output).section("\n\n", 1, 1);
  }

 private Q_SLOTS:
  void every_tensor_has_a_kind() {
    QStringList rows;
    for (const CsvRow& row : cli_table({"list", partial_})) rows.append(cells(row, "tensor kind"));
    QCOMPARE(rows.join(", "),
             "embed.weight weight, norm.weight weight, p.weight unread, position_ids buffer, rotary.inv_freq "
             "buffer, "
             "state.0.exp_avg optimizer, state.0.exp_avg_sq optimizer");
  }

  void a_total_counts_every_weight_and_has_no_size_for_a_part() {
    const CsvRow total = cli_table({"analyze", partial_, "--format", "int8", "--summary"})[0];
    QCOMPARE(cells(total, "elements bytes bits_per_weight covered_bits_per_weight"), "72   16");
    QS_NEAR(total["covered_share"].toDouble(), 4.0 / 68, 1e-12);
  }

  void every_finding_begins_with_the_coverage() {
    const QString whole =
        write_file(folder_.filePath("whole"),
                   safetensors_of_arrays({{"embed.weight", "F32", {2, 2}, values_},
                                          {"p.weight", "F32", {8, 8}, values_.repeated(16)}}));
    for (const QStringList& command : {QStringList{"analyze", partial_},
                                       {"survey", partial_, "--format", "int8"},
                                       {"plan", partial_, "--bits", "32"},
                                       {"compare", whole, partial_},
                                       {"compare", partial_, whole}})
      QCOMPARE(finding_of(command).left(57), "Only 5.9 % of the weights are covered. Left out is p.weig");
  }

  void one_shard_is_not_the_model() {
    const QString shard = write_file(folder_.filePath("model-00001-of-00002.safetensors"),
                                     safetensors_of_arrays({{"w", "F32", {2, 2}, values_}}));
    for (const char* command : {"analyze", "memory"})
      QVERIFY(finding_of({command, shard}).startsWith("This is one of 2 shards"));
  }

  void optimizer_state_is_analysed_only_by_name_and_never_counts_as_weights() {
    QCOMPARE(cli_table({"analyze", partial_, "--format", "int8"}).size(), 5);
    QCOMPARE(cli_table({"analyze", partial_, "--format", "int8", "--include", "*avg"}).size(), 1);
    QCOMPARE(cli_table({"analyze", partial_, "--include", "*", "--summary"})[0]["elements"], "72");
    QCOMPARE(cli_table({"memory", partial_})[0]["params"], "72");
  }

  void an_unread_weight_stops_an_export_even_if_it_is_excluded() {
    const QString out = folder_.filePath("refused.safetensors");
    QS_CONTAINS(run_cli({"export", partial_, "--format", "int8", "--exclude", "p.*", "--output", out}).errors,
                "'p.weight' (awq-int4) cannot be exported");
    QVERIFY(!QFile::exists(out));
  }

  // The step of q8_0 for a row of 1e-9 is far below 6e-8, the least number in half precision.
  void plans_and_exports_warn_of_underflow_and_of_values_that_are_not_finite() {
    std::vector<float> small(64, 1);
    std::fill_n(small.begin(), 32, 1e-9F);
    std::vector<float> broken(64, 1);
    broken[3] = NAN;
    const QString model = write_file(folder_.filePath("odd"),
                                     safetensors({{"broken", {2, 32}, broken}, {"small", {2, 32}, small}}));
    const QString out = folder_.filePath("odd.safetensors");
    for (const QStringList& command :
         {QStringList{"plan", model, "--bits", "32", "--csv", "-"}, {"export", model, "--output", out}}) {
      const QString errors = run_cli(command + QStringList{"--format", "q8_0"}).errors;
      QS_CONTAINS(errors, "warning: Scales underflow in small,");
      QVERIFY2(errors.contains(QRegularExpression("warning: .*on-finite values.* in broken")),
               qPrintable(errors));
      QVERIFY(!run_cli(command + QStringList{"--format", "int8:block=row"}).errors.contains("underflow"));
    }
    QS_CONTAINS(
        run_cli({"export", model, "--format", "q4_0", "--keep", "broken", "--packed", "--output", out})
            .errors,
        "Scales underflow in small,");
  }
};

QTEST_GUILESS_MAIN(CoverageTest)
#include <QRegularExpression>
#include "coverage_test.moc"
