#include <QDir>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSlider>

#include "tests/support/tensors.h"
#include "tests/ui/window_driver.h"
#include "ui/charts/chart.h"
#include "ui/charts/trade_off_chart.h"
#include "ui/widgets/path_button.h"

using namespace quantscope;
using namespace quantscope::test;
using namespace quantscope::ui;

class PlanPageTest : public QObject {
  Q_OBJECT

  static qint64 planned_bytes(WindowDriver& app) {
    qint64 bytes = 0;
    for (const CsvRow& row : parse_csv(app.exported_csv())) bytes += row["bytes"].toLongLong();
    return bytes;
  }

 private Q_SLOTS:
  void the_budget_is_dragged_typed_or_clicked() {
    WindowDriver app;
    app.click_tab("Plan");
    QS_CONTAINS(app.text("notes"), "rests on weight error alone");
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
    app.find<QSlider>("Bits").setValue(200);
    app.settle();
    QS_NEAR(static_cast<double>(planned_bytes(app)), 12'352 * 6 / 8.0 - 100, 100);
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());

    app.type(app.find<QLineEdit>("Size"), "1kB");
    QS_CONTAINS(app.window().error(), "the smallest possible size");
    QVERIFY(app.find<QLineEdit>("Bits").text().isEmpty());
    auto& chart = app.find<TradeOffChart>();
    const TradeOff widest = chart.data().points.back();
    QTest::mouseClick(&chart, Qt::LeftButton, {}, chart.pixel_of(widest).toPoint());
    app.settle();
    QCOMPARE(app.window().error(), "");
    QCOMPARE(app.find<QLineEdit>("Size").text(), QString::number(widest.key));
  }

  void rules_reach_the_plan_and_its_exports() {
    WindowDriver app;
    app.click_tab("Plan");
    app.choose("Formats", "bitsandbytes");
    app.find<QPlainTextEdit>("Rules").setPlainText("wte.*=int3\n*.ln_1.*=ignore");
    QTRY_COMPARE(app.column("Plan table", "Format").value(4), "int3");
    app.settle();
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
    app.click("Save the plan…");
    app.answer_file_dialog(app.path("plan.json"));
    QDir().mkdir(app.path("restored"));
    app.click("Export restored values…");
    app.answer_file_dialog(app.path("restored"));
    const QString source = app.workspace().source_spec().c_str();
    QCOMPARE(
        run_cli({"export", source, "--plan", app.path("plan.json"), "--output", app.path("twin")}).exit_code,
        0);
    QCOMPARE(read_file(app.path("restored/model.safetensors")),
             read_file(app.path("twin/model.safetensors")));

    app.find<QPlainTextEdit>("Rules").setPlainText("wte.*=int1");
    QTRY_VERIFY(app.window().error().contains("unknown format 'int1'"));
    QS_CONTAINS(app.text("finding"), "no plan");
  }

  void one_button_writes_the_file_that_the_command_writes() {
    WindowDriver app("sample-lm");
    app.click_tab("Plan");
    QVERIFY(!app.find<QPushButton>("Export for a runtime").isEnabled());
    app.choose("Formats", "llama.cpp");
    app.type(app.find<QLineEdit>("Size"), "170kB");
    const QString text = project_path("resources/data/built-in-text.txt");
    app.find<PathButton>("Calibration").set_paths({text.toStdString()});
    app.type(app.find<QLineEdit>("Its windows"), "2");
    app.choose("Method", "awq");
    QS_CONTAINS(app.text("finding"), "predicted KL divergence");
    QCOMPARE(std::ranges::count(app.find<TradeOffChart>().data().points, "Q4_K_M", &TradeOff::label), 1);
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
    app.click("Export for llama.cpp…");
    app.answer_file_dialog(app.path("window.gguf"));
    QCOMPARE(
        run_cli({"export", "sample-lm", "--runtime", "llama.cpp", "--size", "170kB", "--calibration", text,
                 "--calibration-windows", "2", "--method", "awq", "--output", app.path("command.gguf")})
            .exit_code,
        0);
    QVERIFY(read_file(app.path("window.gguf")) == read_file(app.path("command.gguf")));
  }

  void importance_shows_on_every_page_until_the_source_changes() {
    WindowDriver app;
    app.press(QKeySequence("Ctrl+I"));
    app.answer_file_dialog(write_file(app.path("dump"), safetensors({{"h.1.mlp.c_fc", {9, 32}, gaussian(288)},
                                                                     {"wte", {1, 3}, {1, 2, 3}}})));
    QS_CONTAINS(app.text("notes"), "Its width differs for wte.weight");
    app.choose("metric", "Weighted SQNR of each tensor");
    QCOMPARE(app.find<Chart>().data().y.title, "Weighted SQNR (dB)");
    for (const char* page : {"Model", "Formats", "Plan"}) {
      app.click_tab(page);
      QS_CONTAINS(app.exported_csv(), "sqnr_db,weighted_sqnr_db");
      QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
    }
    app.click_tab("Tensor");
    QS_CONTAINS(app.text("finding"), "Weighted by importance, it is at");
    app.workspace().reload();
    app.settle();
    QVERIFY(app.workspace().importance());
    app.workspace().open("sample");
    app.settle();
    QVERIFY(!app.workspace().importance() && !app.text("finding").contains("eighted"));
  }
};

QTEST_MAIN(PlanPageTest)
#include "plan_page_test.moc"
