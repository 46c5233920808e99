#include <QComboBox>
#include <QLineEdit>

#include "tests/ui/window_driver.h"
#include "ui/charts/chart.h"
#include "ui/charts/stacked_bars_view.h"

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
    QCOMPARE(app.column("State table", "Lost v"), QStringList({"0.0 %", "50.0 %", "0.0 %"}));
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
