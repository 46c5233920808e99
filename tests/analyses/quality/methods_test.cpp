// The methods and the plans that rest on a calibration text, on whole models.
#include <QJsonDocument>
#include <QTemporaryDir>

#include "tests/support/checks.h"
#include "tests/support/model_fixtures.h"
#include "tests/support/programs.h"

using namespace quantscope::test;

class MethodsTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;
  QString text_;  // the end of the built-in text, which no run here scores

  [[nodiscard]] QStringList calibration() const {
    return {"--calibration", text_, "--calibration-windows", "28"};
  }

 private Q_SLOTS:
  void initTestCase() {
    const QString whole = QString::fromUtf8(read_file(project_path("resources/data/built-in-text.txt")));
    text_ = write_file(folder_.filePath("text.txt"), whole.right(15000).toUtf8());
  }

  void the_methods_stand_side_by_side() {
    QStringList command =
        QStringList{"evaluate", "sample-lm", "--format", "int3:group=32", "--format", "fp8-e4m3"} +
        calibration();
    const QList<CsvRow> by_default = cli_table(command);
    QCOMPARE(cells(by_default[1], "candidate method") + ", " + cells(by_default[2], "candidate method"),
             "int3:group=32 gptq, fp8-e4m3 nearest");
    for (const char* method : {"nearest", "weighted", "awq", "gptq"}) command += {"--method", method};
    const QList<CsvRow> rows = cli_table(command + QStringList{"--threads", "1"});
    QCOMPARE(rows.size(), 6);
    QCOMPARE(rows[3]["candidate"], "int3:group=32 + awq");
    QCOMPARE(cells(rows[4], "bytes kl"), rows[1]["bytes"] + ' ' + by_default[1]["kl"]);
    const auto kl = [&](int row) { return rows[row]["kl"].toDouble(); };
    QVERIFY(kl(2) < 0.8 * kl(1) && kl(3) < 0.8 * kl(1) && kl(4) < 0.8 * std::min(kl(2), kl(3)));
  }

  // At 8 bits a method has little error of its own, so a fault in how it moves scales or errors would stand
  // out.
  void no_method_changes_what_an_architecture_computes() {
    for (const char* model : {"llama", "llama.gguf", "qwen2", "qwen3_moe", "qwen3_moe.gguf", "gemma3_text",
                              "gemma3_text.gguf", "gpt2", "gpt2-scaled"}) {
      const QList<CsvRow> rows =
          cli_table(QStringList{"evaluate", fixture("models/") + model, "--format", "int8:block=row",
                                "--calibration", fixture("models/calibration.npy"), "--method", "nearest",
                                "--method", "awq", "--method", "gptq"} +
                    fixture_windows());
      for (const int row : {2, 3})
        QVERIFY2(rows[row]["kl_median"].toDouble() < 1.5 * rows[1]["kl_median"].toDouble(), model);
    }
  }

  void a_poor_text_is_warned_of() {
    const QStringList command = {"evaluate",  "sample-lm", "--format", "nf4", "--context",    "128",
                                 "--windows", "1",         "--csv",    "-",   "--calibration"};
    const QString errors =
        run_cli(command + QStringList{write_file(folder_.filePath("short.txt"), QByteArray(130, 'a'))})
            .errors;
    QS_CONTAINS(errors, "fills only 1 of the 32 windows");
    QS_CONTAINS(errors, "fewer tokens than inputs to model.layers.0.mlp.down_proj.weight");
    QS_CONTAINS(run_cli(command + QStringList{project_path("resources/data/built-in-text.txt"),
                                              "--calibration-windows", "2"})
                    .errors,
                "holds the text that is scored");
  }

  void predicted_costs_are_near_the_measured_kl() {
    const QString plan = folder_.filePath("plan.json");
    const QString importance = folder_.filePath("importance.safetensors");
    QCOMPARE(run_cli(QStringList{"calibrate", "sample-lm", "--output", importance} + calibration()).exit_code,
             0);
    const auto measured_kl = [&](const QStringList& options, const QString& method, double factor) {
      const QList<CsvRow> rows = cli_table(
          QStringList{"plan", "sample-lm", "--runtime", "llama.cpp", "--bits", "5.4", "--output", plan} +
          options);
      const double kl = cli_table(QStringList{"evaluate", "sample-lm", "--plan", plan, "--method", method} +
                                  calibration())[1]["kl"]
                            .toDouble();
      const double ratio = QJsonDocument::fromJson(read_file(plan))["cost"].toDouble() / kl;
      return factor == 0 || (rows[0]["cost_basis"] == "loss" && ratio < factor && ratio > 1 / factor)
                 ? kl
                 : -ratio;
    };
    const double blind = measured_kl({}, "nearest", 0);
    for (const double kl : {measured_kl({"--importance", importance}, "nearest", 1.5),
                            measured_kl(calibration() + QStringList{"--method", "nearest"}, "nearest", 1.5),
                            measured_kl(calibration(), "gptq", 2),
                            measured_kl(calibration() + QStringList{"--refine"}, "gptq", 1.2)})
      QVERIFY2(kl > 0 && kl < blind, qPrintable(QString::number(kl)));
  }
};

QTEST_GUILESS_MAIN(MethodsTest)
#include "methods_test.moc"
