#include <QCheckBox>
#include <QLineEdit>
#include <QSlider>

#include "tests/ui/window_driver.h"
#include "ui/charts/chart.h"
#include "ui/widgets/number_control.h"

using namespace quantscope::test;
using namespace quantscope::ui;

class GradientsPageTest : public QObject {
  Q_OBJECT

  static QString read_at(const Chart& chart, double x) {
    QStringList values;
    const ReadOut shown = chart.read_out(chart.to_pixel({x, 0})).value();
    for (const ReadOut::Line& line : shown.lines) values.append(line.name + ' ' + line.value);
    return values.join("; ");
  }

 private Q_SLOTS:
  void curves_follow_the_controls_and_zoom_together() {
    WindowDriver app;
    app.click_tab("Gradients");
    app.click("Smoothed derivative");
    auto& gradient = app.find<Chart>("Gradient for x");
    auto& forward = app.find<Chart>("Forward");
    QCOMPARE(read_at(gradient, 3), "lsq-simple 1; lsq-paper 0; ewgs-paper 1");
    QTest::keyClick(&app.find<QSlider>("Bits"), Qt::Key_Left);
    app.type(app.find<QLineEdit>("Step"), "0,5");
    QS_CONTAINS(app.text("finding"), "lsq-paper on (−1, 0.5)");
    gradient.zoom_to({{0.4999, 0.5002}, {}});
    app.settle();
    QVERIFY(forward.view().x == gradient.view().x && forward.area().left() == gradient.area().left());
    QCOMPARE(read_at(gradient, 0.5), "lsq-simple 1; lsq-paper 0; ewgs-paper 1");
    app.click_tab("Table");
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
    app.click_tab("Charts");
    QTest::keyClick(&forward, Qt::Key_Escape);
    QVERIFY(!gradient.is_zoomed());
  }

  void the_histogram_brings_the_tensors_step() {
    WindowDriver app("random:uniform:100x100:low=3:high=3");
    app.click_tab("Gradients");
    app.click("Selected tensor's histogram");
    QS_CONTAINS(app.text("finding"), "a step of 3.464");
    double counted = 0;
    for (const quantscope::Point& bar : app.find<Chart>("Forward").data().series.back().points)
      counted += bar.y;
    QCOMPARE(counted, 10'000);
  }

  void a_bad_setting_is_named_and_the_curves_stay() {
    WindowDriver app;
    app.click_tab("Gradients");
    app.type(app.find<QLineEdit>("Step"), "-2");
    QS_CONTAINS(app.text("error"), "must be above zero, not -2");
    QVERIFY(!app.find<Chart>("Forward").data().series.empty());
    QVERIFY(!parse_typed_number("1,500") && parse_typed_number(" 0,125 ") == 0.125);
  }

  void probe_and_learning_give_the_tables_of_their_commands() {
    WindowDriver app;
    app.click_tab("Gradients");
    app.click_tab("Probe");
    app.choose("Upstream", "Random");
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
    app.choose("Tensors", "Selected tensor");
    QCOMPARE(app.column("Probe table", "Tensor"), QStringList(3, "h.1.mlp.c_fc.weight"));
    app.choose("Upstream", "From a file…");
    app.answer_file_dialog(write_file(app.path("g"), safetensors({{"g", {3}, {1, 2, 3}}})));
    QS_CONTAINS(app.text("error"), "has shape 3, but");
    app.click_tab("Learn the step");
    QS_CONTAINS(qt_text(app.find<Chart>("Error against step").data().annotations.back().text), "minimum at");
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
  }

  void training_shows_its_spread_and_a_divergence() {
    WindowDriver app;
    app.click_tab("Gradients");
    for (QLineEdit* field : app.window().findChildren<QLineEdit*>("Updates")) field->setText("4");
    app.click_tab("Train");
    QCOMPARE(app.column("Training table", "Updates"), QStringList(15, "4"));
    QCOMPARE(app.find<Chart>("Test accuracy").data().series[2].band_high.size(), 5U);
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
    app.type(app.find<QLineEdit>("Rate"), "1e30");
    app.click("Run again");
    QCOMPARE(app.column("Training table", "Status").front(), "diverged at step 1");
    QS_CONTAINS(qt_text(app.find<Chart>("Loss").data().annotations.front().text), "float32 diverged at 1");
  }
};

QTEST_MAIN(GradientsPageTest)
#include "gradients_page_test.moc"
