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

  static void add_formula(WindowDriver& app, const QString& estimator) {
    for (QAction* action : app.window().findChildren<QAction*>()) {
      if (action->text() == "Start from " + estimator) action->trigger();
    }
    app.settle();
  }

 private Q_SLOTS:
  void curves_follow_the_controls_and_zoom_together() {
    WindowDriver app;
    app.click_tab("Gradients");
    app.click("Smoothed derivative");
    QCOMPARE(read_at(app.find<Chart>("Gradient for x"), 3), "lsq-paper 0; ewgs-paper 1");
    app.click("lsq-simple");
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
    QCOMPARE(app.column("Probe table", "Tensor"), QStringList(2, "h.1.mlp.c_fc.weight"));
    app.choose("Upstream", "From a file…");
    app.answer_file_dialog(write_file(app.path("g"), safetensors({{"g", {3}, {1, 2, 3}}})));
    QS_CONTAINS(app.text("error"), "has shape 3, but");
    app.click_tab("Learn the step");
    QS_CONTAINS(qt_text(app.find<Chart>("Error against step").data().annotations.back().text), "minimum at");
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
  }

  void a_formula_redraws_as_it_is_typed_and_is_saved() {
    WindowDriver app;
    app.click_tab("Gradients");
    app.click("Smoothed derivative");
    add_formula(app, "clipped");
    const auto drawn = [&] { return read_at(app.find<Chart>("Gradient for x"), 2).section("; ", 2); };
    QCOMPARE(drawn(), "mine 0");
    app.type(app.find<QLineEdit>("Formula for x"), "g*u/4");
    QCOMPARE(drawn(), "mine 0.5");
    QTest::keyClicks(&app.find<QLineEdit>("Formula for x"), "*w");
    app.settle();
    QS_CONTAINS(app.text("formula status"), "mine, for x: 'w' is not known");
    QCOMPARE(drawn(), "mine 0.5");
    app.click_tab("Train");
    QS_CONTAINS(app.text("error"), "'w' is not known");
    app.click_tab("Curves");
    app.type(app.find<QLineEdit>("Formula for x"), "g*u/8");
    app.type(app.find<QLineEdit>("Formula for the step"), "g*q");
    app.click_tab("Table");
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
    app.click_tab("Charts");

    app.press(QKeySequence::Save);
    app.answer_file_dialog(app.path("lab.quantscope"));
    app.click("Remove");
    QCOMPARE(drawn(), "");
    app.reopen(app.path("lab.quantscope"));
    QCOMPARE(drawn(), "mine 0.25");
    QCOMPARE(app.find<QLineEdit>("Formula for the step").text(), "g*q");
  }

  void the_open_model_is_named_only_when_it_is_trained() {
    WindowDriver app("sample-lm");
    app.window().document().set_pages({{"ste train",
                                        {{"steps", {"2"}},
                                         {"context", {"8"}},
                                         {"windows", {"1"}},
                                         {"width", {"32"}},
                                         {"estimator", {"quest"}},
                                         {"quantizer", {"nf4"}}}}});
    app.show_view("ste train");
    QS_CONTAINS(app.text("finding"), "on a generated language");
    QVERIFY(!app.text("finding").contains("sample-lm"));
    QCOMPARE(app.find<Chart>("Held-out loss").data().series.back().name, "Entropy");
    app.choose("Train on", "Text, the open model");
    app.click("Run again");
    QS_CONTAINS(app.text("finding"), "sample-lm, fine-tuned on the built-in text");
    app.click_tab("By layer");
    QCOMPARE(app.find<Chart>("Gradient norm by layer").data().series.back().points.size(), 4U);
    app.click_tab("Oscillation");
    QCOMPARE(app.find<Chart>("Places of all weights").data().series.back().points.size(), 20U);
    app.click_tab("Layers");
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
  }

  void training_shows_its_spread_and_a_divergence() {
    WindowDriver app;
    app.click_tab("Gradients");
    for (QLineEdit* field : app.window().findChildren<QLineEdit*>("Updates")) field->setText("4");
    app.click_tab("Train");
    QCOMPARE(app.column("Training table", "Updates"), QStringList(12, "4"));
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
