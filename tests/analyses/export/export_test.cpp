#include <QDir>
#include <QTemporaryDir>

#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace quantscope::test;

class ExportCommandTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

  QString exported(const QString& source, const QString& name, const QStringList& options) {
    const Outcome outcome =
        run_cli(QStringList{"export", source, "--output", folder_.filePath(name)} + options);
    if (outcome.exit_code != 0) throw std::runtime_error(outcome.errors.toStdString());
    return folder_.filePath(name);
  }

  static QStringList listed(const QString& source, const QString& columns) {
    QStringList lines;
    for (const CsvRow& row : cli_table({"list", source})) lines.append(cells(row, columns));
    return lines;
  }

  static QString total_sqnr(const QString& original, const QString& other) {
    return cells(cli_table({"compare", original, other, "--summary"})[0], "sqnr_db covered_share");
  }

 private Q_SLOTS:
  void a_folder_keeps_its_layout_and_its_files() {
    const QString model = write_small_gpt2(folder_.filePath("gpt2"));
    write_file(model + "/config.json", R"({"model_type": "gpt2", "torch_dtype": "float32"})");
    write_file(model + "/tokenizer.json", "tokens");
    write_file(model + "/optimizer.pt", "not of the model");
    const QString out = exported(model, "out", {"--format", "int4:block=row"});
    QCOMPARE(QDir(out).entryList(QDir::Files | QDir::Hidden),
             (QStringList{"config.json", "model.safetensors", "tokenizer.json"}));
    QCOMPARE(read_file(out + "/config.json"), read_file(model + "/config.json"));
    QCOMPARE(listed(out, "tensor shape dtype"), listed(model, "tensor shape dtype"));
    const QList<CsvRow> predicted = cli_table({"analyze", model, "--format", "int4:block=row"});
    const QList<CsvRow> found = cli_table({"compare", model, out});
    for (qsizetype i = 0; i < predicted.size(); ++i)
      QS_NEAR(found[i]["sqnr_db"].toDouble(),
              predicted[i]["kept"] == "yes" ? INFINITY : predicted[i]["sqnr_db"].toDouble(), 1e-3);
    QCOMPARE(total_sqnr(out, exported(model, "packed", {"--format", "int4:block=row", "--packed"})), "inf 1");

    exported(model, "out", {"--format", "nf4", "--dtype", "bf16"});
    QCOMPARE(read_file(out + "/config.json"), R"({"model_type": "gpt2", "torch_dtype": "bfloat16"})");
    QCOMPARE(listed(out, "dtype").count("bf16"), 9);
    QS_CONTAINS(run_cli({"export", model, "--format", "nf4", "--output", model}).errors,
                "the source's own folder");
  }

  void only_an_earlier_export_of_its_kind_is_replaced() {
    const QString model = write_small_gpt2(folder_.filePath("source"));
    write_small_gpt2(folder_.filePath("other"));
    write_file(folder_.filePath("project/config.json"), "mine");
    exported(model, "codes", {"--format", "int8", "--packed"});
    for (const auto& [name, held] : {std::pair("other", "model.safetensors"),
                                     {"project", "config.json"},
                                     {"codes", "packed.safetensors"}}) {
      QS_CONTAINS(run_cli({"export", model, "--format", "nf4", "--output", folder_.filePath(name)}).errors,
                  QString("already holds ") + held);
    }
    QCOMPARE(QDir(folder_.filePath("project")).entryList(QDir::Files | QDir::Hidden),
             QStringList{"config.json"});
    QCOMPARE(read_file(folder_.filePath("project/config.json")), "mine");
  }

  void views_integers_and_stacks_are_written_as_they_were() {
    const QString views = fixture("files/views.pt");
    const QString out = exported(views, "views.safetensors", {"--format", "int8", "--keep", "*"});
    QCOMPARE(total_sqnr(views, out), "inf 1");
    QS_CONTAINS(read_file(out).first(1000), R"("moe.experts.w":{"dtype":"F32","shape":[5,3,4])");
    const QString packed =
        exported(views, "packed.safetensors", {"--format", "int8", "--keep", "*.w.1", "--packed"});
    QS_CONTAINS(read_file(exported(packed, "again.safetensors", {"--format", "f16"})).first(1000),
                R"("shape":[5,3,4])");

    const QByteArray header =
        R"({"ids":{"dtype":"I16","shape":[2],"data_offsets":[0,4]},"on":{"dtype":"BOOL","shape":[1],"data_offsets":[4,5]}})";
    const QString integers =
        write_file(folder_.filePath("integers"), safetensors_with_header(header, "abcd\1"));
    QCOMPARE(read_file(exported(integers, "integers.safetensors", {"--format", "int8"})).right(5), "abcd\1");
  }

  void fp8_scales_go_into_the_values() {
    const QString source = fixture("files/fp8.safetensors");
    const QString out = exported(source, "fp8.safetensors", {"--format", "int8", "--keep", "*"});
    QCOMPARE(listed(out, "tensor").join(' '), "blocks.weight e4m3 e5m2 rows.weight whole.weight");
    QCOMPARE(total_sqnr(source, out), "inf 1");
    QS_CONTAINS(
        run_cli({"export", fixture("files/packed.safetensors"), "--format", "int8", "--output", out}).errors,
        "'awq.weight' (awq-int4) cannot be exported");
  }

  void gguf_stays_gguf() {
    const QString model = fixture("plan/model.gguf");
    const QString out = exported(model, "out.gguf", {"--format", "q8_0"});
    QVERIFY(read_file(out).startsWith("GGUF") && read_file(out).contains("general.architecture"));
    QCOMPARE(listed(out, "tensor shape dtype"), listed(model, "tensor shape dtype"));
    QS_NEAR(cli_table({"compare", model, out, "--summary"})[0]["sqnr_db"].toDouble(),
            cli_table({"analyze", model, "--format", "q8_0", "--summary"})[0]["sqnr_db"].toDouble(), 1e-3);
    const QString split = fixture("files/part-00001-of-00002.gguf");
    QCOMPARE(total_sqnr(split, exported(split, "joined.gguf", {"--format", "int8", "--keep", "*"})), "inf 1");
    QS_CONTAINS(run_cli({"export", "sample", "--format", "int8", "--output", out}).errors,
                "end its name in .safetensors");
  }

  void a_full_disk_leaves_the_earlier_export() {
    const QString model = write_small_gpt2(folder_.filePath("small"));
    const QString out = exported(model, "earlier", {"--format", "int8"});
    const QByteArray earlier = read_file(out + "/model.safetensors");
    for (const QString& target : {out, folder_.filePath("new")}) {
      const Outcome outcome = run_program(
          "prlimit", {"--fsize=9000", cli_program(), "export", model, "--format", "nf4", "--output", target});
      QCOMPARE(outcome.exit_code, 1);
      QS_CONTAINS(outcome.errors, "model.safetensors: cannot write: File too large");
    }
    QCOMPARE(read_file(out + "/model.safetensors"), earlier);
    QCOMPARE(QDir(out).entryList(QDir::Files | QDir::Hidden).size(), 2);
    QVERIFY(!QFile::exists(folder_.filePath("new")));
  }

  // These files are never written again: users have others like them.
  void files_of_version_1_still_open() {
    const QString restored = fixture("stored/restored-1.safetensors");
    QCOMPARE(total_sqnr(restored, fixture("stored/packed-1.safetensors")), "inf 1");
    const QString again = exported(fixture("stored/source.safetensors"), "again.safetensors",
                                   {"--plan", fixture("stored/plan-1.json")});
    QCOMPARE(total_sqnr(restored, again), "inf 1");
  }
};

QTEST_GUILESS_MAIN(ExportCommandTest)
#include "export_test.moc"
