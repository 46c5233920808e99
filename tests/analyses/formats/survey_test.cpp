#include <QTemporaryDir>

#include "tests/support/checks.h"
#include "tests/support/programs.h"
#include "tests/support/tensors.h"

using namespace quantscope::test;

class SurveyTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;
  QString model_ =
      write_file(folder_.filePath("model"), safetensors({{"bias", {8}, gaussian(8)},
                                                         {"conv", {2, 8, 4}, gaussian(64, 1)},
                                                         {"even", {4, 32}, gaussian(128, 2)},
                                                         {"ragged", {2, 32 + 16}, gaussian(96, 3)}}));

 private Q_SLOTS:
  void a_tensor_that_is_not_held_counts_at_its_source_size() {
    const QList<CsvRow> rows = cli_table({"analyze", model_, "--format", "q4_0"});
    QCOMPARE(cells(rows[1], "bytes status"), "36 only the whole row divides into blocks, not the last axis");
    QCOMPARE(cells(rows[2], "bytes status"), "72 ok");
    QCOMPARE(cells(rows[3], "bytes sqnr_db status"), "384  rows of 48 do not divide into blocks of 32");
    const CsvRow total = cli_table({"analyze", model_, "--format", "q4_0", "--summary"})[0];
    QCOMPARE(total["bytes"], QString::number(32 + 36 + 72 + 384));
    QS_NEAR(total["covered_share"].toDouble(), 192.0 / 288, 1e-12);
    QCOMPARE(cli_table({"memory", model_, "--format", "q4_0"})[0]["weight_bytes"], total["bytes"]);
  }

  void sizes_are_itemised_and_no_format_wins_by_skipping() {
    QStringList arguments = {"survey", model_,     "--format",     "q8_0",     "--format",
                             "fit4",   "--format", "nf4:pack=low", "--format", "fp4:pack=low:block=62"};
    const char* items =
        "format code_bytes scale_bytes table_bytes padding_bytes kept_bytes unheld_bytes best_trade_off";
    QList<CsvRow> rows = cli_table(arguments);
    QCOMPARE(cells(rows[0], items), "nf4:pack=low 144 20 0 16 32 0 yes");
    QCOMPARE(cells(rows[1], "format best_trade_off"), "fp4:pack=low:block=62 no");
    QCOMPARE(cells(rows[2], items), "fit4 144 18 192 0 32 0 yes");
    QCOMPARE(cells(rows[3], items), "q8_0 192 12 0 0 32 384 no");
    QCOMPARE(rows[3]["sqnr_db"],
             cli_table({"analyze", model_, "--format", "q8_0", "--summary"})[0]["sqnr_db"]);
    QS_CONTAINS(rows[3]["status"], "cannot hold every tensor; in some tensors only the whole row divides");
    rows = cli_table(arguments << "--common");
    QCOMPARE(cells(rows[2], "format elements bytes covered_share best_trade_off"), "q8_0 200 236 1 yes");
  }

  void a_codebook_from_a_file_equals_a_typed_one() {
    const QString file = write_file(folder_.filePath("My:Levels.csv"), "level\r\n-2\r\n-0,5\r\n0,5\r\n2\r\n");
    const QList<CsvRow> rows =
        cli_table({"survey", model_, "--tensor", "even", "--format", "codebook:file=" + file + ":block=32",
                   "--also", "codebook:levels=-4,-1,1,4:block=32"});
    QCOMPARE(cells(rows[0], "bytes sqnr_db"), cells(rows[1], "bytes sqnr_db"));
    QCOMPARE(rows[0]["bytes"], "48");
    QS_CONTAINS(run_cli({"memory", "--format", "codebook:file=" + file}).errors,
                "My:Levels.csv has 4 levels");
    QS_CONTAINS(run_cli({"analyze", "--format", "codebook:file=" + file, "--csv", file}).errors, "input");
    QS_CONTAINS(run_cli({"analyze", "--format", "codebook:file=" + file + ":zero=on"}).errors,
                "unknown option 'zero'");
    const QString damaged = write_file(folder_.filePath("damaged"), "(1.0)\n0.25\n0.5\n");
    QS_CONTAINS(run_cli({"analyze", "--format", "codebook:file=" + damaged}).errors,
                "may be a damaged number");
    QS_CONTAINS(run_cli({"analyze", "--format", "codebook:file=" + model_}).errors, "must hold one tensor");
  }

  void every_format_has_its_views() {
    for (const CsvRow& format : cli_table({"survey", "random:normal:2x512"})) {
      if (format["format"].endsWith("f16")) continue;
      const QStringList inspect = {"inspect", "random:normal:2x512", "--format", format["format"], "--view"};
      int counted = 0;
      for (const CsvRow& code : cli_table(inspect + QStringList{"codes"})) counted += code["count"].toInt();
      QCOMPARE(counted, 1024);
      QVERIFY(cli_table(inspect + QStringList{"histogram"})[0].contains("levels"));
    }
    QS_CONTAINS(run_cli({"inspect", "random:normal:2x512", "--format", "q4_k", "--view", "blocks"}).errors,
                "no block length to vary");
  }
};

QTEST_GUILESS_MAIN(SurveyTest)
#include "survey_test.moc"
