#include <QTemporaryDir>

#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace quantscope::test;

class CommandsTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;
  QString gpt2_ = write_small_gpt2(folder_.filePath("gpt2"));
  QString fixture_ = fixture("tensors.safetensors");

  static CsvRow row_of(const QList<CsvRow>& rows, const QString& column, const QString& value) {
    const auto found =
        std::find_if(rows.begin(), rows.end(), [&](const CsvRow& row) { return row[column] == value; });
    return found != rows.end() ? *found : CsvRow();
  }

  static QString cells(const CsvRow& row, const QString& columns) {
    QStringList values;
    for (const QString& column : columns.split(' ')) values.append(row.value(column, "(missing)"));
    return values.join(' ');
  }

 private Q_SLOTS:
  void list_shows_every_kind_of_tensor() {
    const QList<CsvRow> rows = cli_table({"list", fixture_});
    QCOMPARE(rows.size(), 11);
    const auto listed = [&](const char* name) {
      return cells(row_of(rows, "tensor", name), "shape dtype elements bytes");
    };
    QCOMPARE(listed("brain"), "8x64 bf16 512 1024");
    QCOMPARE(listed("double"), "4x64 f64 256 2048");
    QCOMPARE(listed("steps"), "5 i64 5 40");
    QCOMPARE(listed("scalar"), "scalar f32 1 4");
    QCOMPARE(listed("empty"), "0x4 f32 0 0");
  }

  void analyze_has_a_row_for_every_tensor_and_format() {
    QCOMPARE(cli_table({"analyze", fixture_}).size(), 11 * 4);
    const QList<CsvRow> rows = cli_table({"analyze", fixture_, "--format", "nf4:block=64"});
    QCOMPARE(cells(row_of(rows, "tensor", "gaussian"), "format axis bits_per_weight bytes nonfinite status"),
             "nf4:block=64 0 4.5 1152 0 ok");
    QS_NEAR(row_of(rows, "tensor", "gaussian")["compression"].toDouble(), 32 / 4.5, 0);
    QCOMPARE(cells(row_of(rows, "tensor", "mask"), "sqnr_db status"), " not a float");
    QCOMPARE(cells(row_of(rows, "tensor", "empty"), "sqnr_db status"), " empty");
    QCOMPARE(cells(row_of(rows, "tensor", "scalar"), "sqnr_db cosine status"), "inf 1 ok");
    for (const CsvRow& peer : parse_csv(read_file(fixture("metrics.csv")))) {
      if (peer["format"] != "nf4") continue;
      for (const QString& metric : peer.keys()) {
        if (metric == "tensor" || metric == "format") continue;
        QS_NEAR(row_of(rows, "tensor", peer["tensor"])[metric].toDouble(), peer[metric].toDouble(), 0.0051);
      }
    }
  }

  void totals_merge_sums_and_keep_vectors() {
    const QString path =
        write_file(folder_.filePath("totals"), safetensors({{"l.0.w", {1, 2}, {127, 0.5F}},
                                                            {"l.1.w", {1, 2}, {254, 0.5F}},
                                                            {"l.1.b", {3}, {1, 0.3F, 0}},
                                                            {"head", {2, 2}, {127, 0.4F, 0, 0}}}));
    const QStringList command = {"analyze", path, "--format", "int8", "--summary", "--keep", "head"};
    const CsvRow total = cli_table(command).at(0);
    QCOMPARE(cells(total, "elements bytes covered_share worst_tensor"), "11 40 1 l.0.w");
    QS_NEAR(total["sqnr_db"].toDouble(), 10 * std::log10((127 * 127 + 254 * 254 + 0.5) / 0.5), 1e-6);
    QS_NEAR(total["worst_sqnr_db"].toDouble(), 10 * std::log10((127 * 127 + 0.25) / 0.25), 1e-6);
    QCOMPARE(cells(row_of(cli_table(command + QStringList{"--group-by", "layer"}), "group", "l.1"),
                   "elements bytes"),
             "5 18");
    QCOMPARE(
        cells(row_of(cli_table(command + QStringList{"--group-by", "role"}), "group", "w"), "elements bytes"),
        "4 12");
  }

  void presets_apply_and_the_users_rules_win() {
    const auto axes = [&](const QStringList& options) {
      QStringList found;
      for (const CsvRow& row : cli_table(
               QStringList{"analyze", gpt2_, "--format", "int8:block=row", "--exclude", "[hw][.t][1e]*"} +
               options)) {
        found.append(cells(row, "tensor axis bytes").mid(4));
      }
      return found.join(", ");
    };
    QCOMPARE(axes({}), "attn.c_proj.weight 1 1152, ln_1.weight 0 36, mlp.c_fc.weight 1 4608");
    QCOMPARE(axes({"--no-presets"}),
             "attn.bias 0 20, attn.c_proj.weight 0 1152, ln_1.weight 0 36, mlp.c_fc.weight 0 4224");
    QCOMPARE(axes({"--axis", "*.c_fc.*=0", "--include", "*mlp*", "--include", "*.bias"}),
             "attn.bias 0 20, mlp.c_fc.weight 0 4224");
    QS_CONTAINS(run_cli({"analyze", gpt2_}).errors, "gpt2 preset");
  }

  void the_summary_warns_of_hidden_damage() {
    QS_CONTAINS(run_cli({"analyze", gpt2_, "--summary"}).output,
                "The totals hide damage to h.1.mlp.c_fc.weight under int8:");
    QVERIFY(!run_cli({"analyze", gpt2_, "--summary", "--exclude", "h.1.*"}).output.contains("Warning"));
  }

  void the_summary_warns_of_non_finite_values() {
    const QString path = write_file(folder_.filePath("nan"), safetensors({{"w", {1, 3}, {1, NAN, 0.3F}}}));
    QS_CONTAINS(run_cli({"analyze", path, "--summary"}).output, "NaN or infinite values in w are left out");
    QCOMPARE(cells(cli_table({"analyze", path}).at(0), "nonfinite status"), "1 non-finite values: 1");
  }

  void inspect_gives_each_view() {
    const auto view = [&](const char* name) {
      return cli_table(
          {"inspect", gpt2_, "--tensor", "h.1.mlp.c_fc.weight", "--format", "nf4", "--view", name});
    };
    QCOMPARE(cells(view("largest").at(0), "index row column value"), "[5, 9] 9 5 500");
    QCOMPARE(view("rows").size(), 128);
    QCOMPARE(view("columns").size(), 32);
    QCOMPARE(view("clipping").last()["threshold"], "500");
    QCOMPARE(row_of(view("blocks"), "block", "64")["bits_per_weight"], "4.5");
    for (const char* name : {"histogram", "errors", "codes"}) {
      int values = 0;
      for (const CsvRow& row : view(name)) values += row["count"].toInt();
      QCOMPARE(values, 4096);
    }
  }

  void names_stay_text() {
    const QString path =
        write_file(folder_.filePath("names"),
                   safetensors({{"=1+1", {1}, {1}}, {"a,\"b\"\nc", {1}, {1}}, {"é\x1b[2J", {1}, {1}}}));
    const QList<CsvRow> rows = cli_table({"list", path});
    QCOMPARE(rows.at(0)["tensor"], "'=1+1");
    QCOMPARE(rows.at(1)["tensor"], "a,\"b\"\nc");
    QVERIFY(!run_cli({"analyze", path}).output.contains('\x1b'));
  }

  void a_saved_table_is_the_printed_one() {
    const QString path = folder_.filePath("formats.csv");
    QCOMPARE(run_cli({"formats", "--csv", path}).exit_code, 0);
    QCOMPARE(read_file(path), run_cli({"formats", "--csv", "-"}).output);
    QCOMPARE(row_of(parse_csv(read_file(path)), "format", "nf4")["options"],
             "block=N scale=f32|f16|dq pack=high|low rotate=N|none");
  }

  void the_examples_in_the_help_work() {
    for (const char* command : {"list", "analyze", "inspect", "formats"}) {
      const QStringList examples =
          QString(run_cli({command, "--help"}).output).split('\n').filter("  quantscope-cli ");
      QVERIFY2(!examples.isEmpty(), command);
      for (QString example : examples) {
        if (!example.contains(" sample") && !example.contains(" random:")) continue;
        const Outcome outcome =
            run_program("sh", {"-c", R"(cd "$1" && )" + example.replace("quantscope-cli", "\"$0\""),
                               cli_program(), folder_.path()});
        QVERIFY2(outcome.exit_code == 0, qPrintable(example + outcome.errors));
      }
    }
  }
};

QTEST_GUILESS_MAIN(CommandsTest)
#include "commands_test.moc"
