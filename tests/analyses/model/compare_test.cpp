#include <QTemporaryDir>

#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace quantscope::test;

class CompareTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

  QString saved(const QString& name, const std::vector<NamedTensor>& tensors) {
    return write_file(folder_.filePath(name), safetensors(tensors));
  }

 private Q_SLOTS:
  void errors_by_hand_and_what_does_not_match() {
    const QString original =
        saved("a", {{"w", {2, 2}, {3, 4, 1, 7}}, {"gone", {1}, {1}}, {"turned", {1, 2}, {1, 2}}});
    const QString other = saved(
        "b", {{"module.w", {2, 2}, {3, 4.5, 1, NAN}}, {"new", {1}, {1}}, {"module.turned", {2, 1}, {1, 2}}});
    const QList<CsvRow> rows = cli_table({"compare", original, other});
    QCOMPARE(cells(rows[0], "tensor other_dtype sqnr_db status"), "gone   missing from the other");
    QCOMPARE(cells(rows[1], "shape status"), "1x2 the other has shape 2x1");
    QCOMPARE(cells(rows[2], "other_tensor max_abs_error nonfinite worst_row_sqnr_db"), "module.w 0.5 1 20");
    QS_NEAR(rows[2]["sqnr_db"].toDouble(), 10 * std::log10(26 / 0.25), 1e-9);
    QCOMPARE(cells(cli_table({"compare", original, other, "--summary"})[0], "other elements bytes"),
             "b 4 16");
    QCOMPARE(cells(rows[3], "tensor dtype status"), "new  missing from the original");
    QCOMPARE(cli_table({"inspect", original, "--compare", other, "--tensor", "w", "--view",
                        "largest"})[0]["restored"],
             "4.5");
    QS_CONTAINS(run_cli({"compare", original, other, "--csv", other}).errors, "input");
    QS_CONTAINS(run_cli({"compare", original, fixture("files/types.gguf")}).errors, "no names match");
  }

  void any_one_prefix_and_any_kind_of_file() {
    const QString prefixed = saved("p", {{"net.enc.0.w", {1}, {2}}, {"net.enc.1.w", {1}, {4}}});
    QCOMPARE(cli_table(
                 {"compare", saved("q", {{"enc.0.w", {1}, {2}}, {"enc.1.w", {1}, {5}}}), prefixed})[1]["mae"],
             "1");
    const QList<CsvRow> rows =
        cli_table({"compare", fixture("files/legacy.bin"), fixture("files/sharded"), "--include", "turned"});
    QCOMPARE(cells(rows[0], "tensor sqnr_db status"), "turned inf ok");
    QCOMPARE(cli_table({"compare", fixture("files/pandas.csv"), fixture("files/german.csv")})[0]["sqnr_db"],
             "inf");
  }

  void experts_are_grouped_and_pytorch_state_is_examined() {
    const std::vector<float> values = {1, 2, 3, 4, 5, 6, 7, 8};
    const QString model = saved("moe", {{"l.0.experts.w", {2, 2, 2}, values},
                                        {"l.1.experts.1.w", {2, 4}, values},
                                        {"head", {4, 2}, values}});
    QStringList groups;
    for (const CsvRow& row : cli_table({"analyze", model, "--format", "nf4", "--group-by", "expert"}))
      groups.append(cells(row, "group elements"));
    QCOMPARE(groups.join(", "), "expert.0 4, expert.1 12, other 8");
    QCOMPARE(cells(cli_table({"adam", "state", fixture("files/nested.pt")})[0], "tensor elements status"),
             "model.0.weight 12 ok");
  }
};

QTEST_GUILESS_MAIN(CompareTest)
#include "compare_test.moc"
