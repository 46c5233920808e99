#include <QClipboard>
#include <QComboBox>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>

#include "tests/ui/window_driver.h"
#include "ui/charts/chart.h"
#include "ui/charts/heat_map_view.h"
#include "ui/charts/stacked_bars_view.h"
#include "ui/pages/page.h"

using namespace quantscope;
using namespace quantscope::test;
using namespace quantscope::ui;

class AdamPagesTest : public QObject {
  Q_OBJECT

  // The page's first run is then a short one.
  static void open_adam(WindowDriver& app) {
    app.window().findChild<QComboBox*>("Problem")->setCurrentText("fixed");
    app.click_tab("Adam");
  }

 private Q_SLOTS:
  void a_run_gives_verdicts_charts_and_the_table_of_its_command() {
    WindowDriver app;
    open_adam(app);
    QCOMPARE(app.column("Adam table", "Saves 70 %").count("yes"), 3 * 3 * 3);
    QCOMPARE(app.find<QComboBox>("Size shown").count(), 3);
    app.choose("Problem", "quadratic");
    app.choose("Start", "Selected tensor");
    app.type(app.find<QLineEdit>("Updates"), "6");
    app.click("Run");
    QS_CONTAINS(app.text("finding"), "adam8-safe tracks 32-bit");
    QCOMPARE(app.find<Chart>("Drift").data().series.size(), 3U);
    QCOMPARE(app.find<Chart>("Loss").data().series[0].band_low.size(), 7U);
    app.click_tab("Along the way");
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
    app.click_tab("Moments");
    const std::vector<Series>& series = app.find<Chart>("Second moment").data().series;
    double counted = 0;
    for (const Point& bar : series[0].points) counted += bar.y;
    QCOMPARE(counted, 4096);
    QCOMPARE(series[2].points.size(), 255U);
  }

  void the_open_model_is_fine_tuned_and_shown_by_role_layer_and_tensor() {
    WindowDriver app;
    app.workspace().open("sample-lm");
    open_adam(app);
    app.choose("Problem", "text");
    app.choose("Model", "The open model");
    for (const auto& [field, text] : {std::pair("Updates", "2"), {"Context", "16"}, {"Held out", "1"}})
      app.type(app.find<QLineEdit>(field), text);
    app.click("Run");
    QS_CONTAINS(app.text("finding"), "sample-lm, fine-tuned on the built-in text");
    QCOMPARE(app.find<Chart>("Held-out loss").data().series.size(), 4U);
    app.click_tab("By role");
    QCOMPARE(app.find<HeatMapView>("Drift by role").data().y.names.front(), "model.embed_tokens");
    app.click_tab("By layer");
    QCOMPARE(app.find<Chart>("Drift by layer").data().series.back().points.size(), 4U);
    app.click_tab("Roles");
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
    app.click_tab("Moments");
    app.choose("Tensor shown", "model.norm.weight");
    double counted = 0;
    for (const Point& bar : app.find<Chart>("Second moment").data().series[0].points) counted += bar.y;
    const Catalog& catalog = app.workspace().source()->catalog();
    QCOMPARE(counted, static_cast<double>(catalog.tensors[catalog.index_of("model.norm.weight")].elements));
  }

  void saved_state_puts_the_riskiest_first_and_offers_a_rule() {
    WindowDriver app;
    open_adam(app);
    app.click_tab("Saved state");
    const std::vector<float> ones(4, 1);
    const QByteArray state = safetensors({{"a.exp_avg", {4}, ones},
                                          {"a.exp_avg_sq", {4}, ones},
                                          {"b.exp_avg", {2}, {1, 1}},
                                          {"b.exp_avg_sq", {2}, {1, 1e-8F}}});
    app.workspace().open(write_file(app.path("state"), state).toStdString());
    app.settle();
    QCOMPARE(app.column("State table", "Tensor").front(), "b");
    const QList<QAction*> actions = app.find<QPushButton>("Rule for 32 bits").menu()->actions();
    actions[0]->trigger();
    QCOMPARE(QGuiApplication::clipboard()->text(), "adam8:keep=b");
    actions[1]->trigger();
    app.click_tab("Verdicts");
    QCOMPARE(app.column("State table", "Verdict"), QStringList(3, "safe"));
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
  }

  void a_config_alone_opens_the_memory_page() {
    WindowDriver app;
    app.workspace().open(fixture("memory/llama.json").toStdString());
    app.settle();
    QS_CONTAINS(app.text("finding"), "Activations are");
    for (const char* scenario : {"Full training", "LoRA", "QLoRA", "Weights and state", "Serving"}) {
      app.choose("Scenario", scenario);
      QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
    }
    QVERIFY(!app.find<QPushButton>("To the plan").isEnabled());
    app.click_tab("By context");
    QCOMPARE(app.find<Chart>("Memory by context").data().series.back().name, "24 GiB GPU");
    QVERIFY(!app.find<QTabBar>("questions").isTabEnabled(1));
    QS_CONTAINS(app.find<QTabBar>("questions").tabToolTip(1), "is only a config");
    app.show_view("ste probe");
    QS_CONTAINS(app.text("error"), "is only a config");
  }

  void one_click_takes_the_budget_to_the_plan() {
    WindowDriver app;
    app.workspace().open(fixture("models/llama").toStdString());
    app.click_tab("Memory");
    app.choose("Scenario", "Serving");
    app.type(app.find<QLineEdit>("Context"), "1");
    app.type(app.find<QComboBox>("GPU"), "0.00006103515625");  // 64 KiB
    const qint64 cache = parse_csv(app.exported_csv())[0]["kv_bytes"].toLongLong();
    app.click(app.find<QPushButton>("To the plan").text());
    QCOMPARE(app.pages().page().objectName(), "plan");
    QCOMPARE(app.find<QLineEdit>("Size").text().toLongLong(), 65'536 - cache);
  }

  void a_bad_setting_keeps_the_last_run() {
    WindowDriver app;
    open_adam(app);
    app.type(app.find<QLineEdit>("β₂"), "1");
    app.click("Run");
    QS_CONTAINS(app.text("error"), "beta2 must be at least 0 and below 1, not 1");
    QCOMPARE(app.column("Adam table", "Optimizer").size(), 36);
  }

  void saved_state_needs_moments() {
    WindowDriver app;
    open_adam(app);
    app.click_tab("Saved state");
    QS_CONTAINS(qt_text(app.find<Chart>().data().placeholder), "holds no optimizer state");
    const QByteArray state = safetensors({{"<b>.exp_avg", {2}, {1, 1}}, {"<b>.exp_avg_sq", {2}, {1, 1e-8F}}});
    app.workspace().open(write_file(app.path("state"), state).toStdString());
    app.settle();
    QCOMPARE(app.column("State table", "Lost v"), QStringList({"50.0 %", "0.0 %", "0.0 %"}));
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
  }

  void memory_follows_the_count_the_gpu_and_the_projection() {
    WindowDriver app;
    app.click_tab("Memory");
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
    QS_CONTAINS(app.text("notes"), "Activations are not counted");
    app.type(app.find<QLineEdit>("Parameters"), "7B");
    app.type(app.find<QComboBox>("GPU"), "80 GB");
    const StackedBars& bars = app.find<StackedBarsView>().data();
    QCOMPARE(bars.bars[0], "f32 · adam32");
    QVERIFY(bars.unit == "GB" && bars.parts[0].points[0].y == 28 && bars.parts[2].points[0].y == 56);
    QS_CONTAINS(app.text("finding"), "saves 41.8 GB of adam32's 56 GB");  // 7 B times 6 - 8/256 bytes
    QS_NEAR(*bars.limit, 85.899, 0.001);
    app.click_tab("100×");
    QS_CONTAINS(app.text("finding"), "Projected to 100×, training 700");
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
    app.type(app.find<QLineEdit>("Parameters"), "many");
    QS_CONTAINS(app.text("error"), "'many' is not a number");
  }
};

QTEST_MAIN(AdamPagesTest)
#include "adam_pages_test.moc"
