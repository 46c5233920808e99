// Saving a chart as a figure, and the Tensor page's overlay and maps.
#include <QAction>
#include <QCheckBox>
#include <QDialog>
#include <QDir>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

#include "engine/formats/registry.h"
#include "tests/ui/window_driver.h"
#include "ui/charts/chart.h"
#include "ui/charts/heat_map_view.h"

using namespace quantscope::test;
using namespace quantscope::ui;
using quantscope::Series;

class FiguresTest : public QObject {
  Q_OBJECT

  static void open_preview(WindowDriver& app, const QString& chart) {
    for (QAction* action : app.find<Plot>(chart).actions()) {
      if (action->text() == "Save as a figure…") action->trigger();
    }
    app.settle();
  }

  static QByteArray saved(WindowDriver& app, const QString& type) {
    app.click("Save " + type.toUpper() + "…");
    app.answer_file_dialog(app.path("figure." + type));
    return read_file(app.path("figure." + type));
  }

  static QStringList series_of(WindowDriver& app) {
    QStringList names;
    for (const Series& series : app.find<Chart>("Tensor chart").data().series)
      names.append(qt_text(series.name));
    return names;
  }

 private Q_SLOTS:
  void every_type_has_the_chosen_size() {
    WindowDriver app;
    app.click_tab("Tensor");
    open_preview(app, "Tensor chart");
    QVERIFY(!app.find<QLabel>("preview").pixmap().isNull());
    app.choose("Size", "One column, 3.25 in");
    QS_CONTAINS(saved(app, "svg"), R"(width="234pt" height="180.0pt")");
    open_preview(app, "Tensor chart");
    QCOMPARE(QImage::fromData(saved(app, "png")).size(), QSize(975, 750));
    open_preview(app, "Tensor chart");
    const QByteArray pdf = saved(app, "pdf");
    QVERIFY(pdf.startsWith("%PDF-") && pdf.contains("/MediaBox [0 0 234.000000 180.000000]"));
  }

  void the_workspace_keeps_the_settings_and_the_report_honours_them() {
    WindowDriver app;
    app.click_tab("Tensor");
    app.click_tab("Clipping");
    open_preview(app, "Tensor chart");
    app.type(app.find<QLineEdit>("Title"), "Mine <&>");
    app.type(app.find<QLineEdit>("Vertical axis label"), "Decibels");
    app.type(app.find<QLineEdit>("Vertical axis from"), "-100");
    app.find<QCheckBox>("Horizontal axis log").toggle();
    for (QCheckBox* box : app.find<QDialog>().findChildren<QCheckBox*>()) {
      if (box->text() == "Median row") box->toggle();
    }
    const QByteArray svg = saved(app, "svg");
    for (const char* text : {">Mine &lt;&amp;&gt;<", ">Decibels<", "100<"}) QS_CONTAINS(svg, text);
    QVERIFY(!svg.contains("Median row"));
    QVERIFY(app.window().document().holds_unsaved_work());
    app.press(QKeySequence::Save);
    app.answer_file_dialog(app.path("work.quantscope"));

    QCOMPARE(run_cli({"report", app.path("work.quantscope"), "--output", app.path("report")}).exit_code, 0);
    const QDir report(app.path("report"));
    QCOMPARE(read_file(report.filePath(report.entryList({"*clipping.svg"}).value(0))), svg);
    QS_CONTAINS(read_file(report.filePath(report.entryList({"*histogram.svg"}).value(0))),
                R"(width="540pt")");

    WindowDriver again(app.path("work.quantscope"));
    open_preview(again, "Tensor chart");
    QCOMPARE(again.find<QLineEdit>("Title").text(), "Mine <&>");
    QCOMPARE(saved(again, "svg"), svg);
  }

  void a_range_that_makes_no_sense_is_named_and_cannot_be_saved() {
    WindowDriver app;
    app.click_tab("Tensor");
    app.click_tab("Clipping");
    open_preview(app, "Tensor chart");
    app.type(app.find<QLineEdit>("Horizontal axis to"), "2");
    for (const auto& [from, cause] :
         {std::pair("x", "'x' is not a number"), {"0", "above zero"}, {"2,5", "must end above"}}) {
      app.type(app.find<QLineEdit>("Horizontal axis from"), from);
      QS_CONTAINS(app.text("error"), cause);
      app.click("Keep for reports");
      QVERIFY(app.services().figure_styles.empty());
    }
    app.type(app.find<QLineEdit>("Horizontal axis from"), "0,5");
    app.click("Keep for reports");
    QCOMPARE(app.services().figure_styles.begin()->second.x.from, 0.5);
  }

  void a_second_format_is_drawn_over_the_first_in_the_same_bins() {
    WindowDriver app("random:normal:64x256");
    app.click_tab("Tensor");
    app.choose("Overlay", "Overlay nf4");
    QCOMPARE(series_of(app), QStringList({"Values", "Levels of int8", "Levels of nf4 in a typical block"}));
    app.click_tab("Errors");
    QCOMPARE(series_of(app), QStringList({"Errors, int8", "Errors, nf4"}));
    const std::vector<Series>& both = app.find<Chart>("Tensor chart").data().series;
    QCOMPARE(both[0].points.front().x, both[1].points.front().x);
    for (const Series& series : both) {
      double count = 0;
      for (const quantscope::Point& bin : series.points) count += bin.y;
      QCOMPARE(count, 64 * 256);
    }
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
  }

  void an_overlay_that_cannot_hold_the_tensor_is_left_out_with_a_warning() {
    WindowDriver app("random:normal:8x100");
    app.workspace().add_format(quantscope::parse_format("q4_k"));
    app.workspace().set_current_format(0);
    app.click_tab("Tensor");
    app.choose("Overlay", "Overlay q4_k");
    QCOMPARE(series_of(app), QStringList({"Values", "Levels of int8"}));
    QS_CONTAINS(app.text("warning"), "q4_k is not drawn");
  }

  void a_kept_style_can_be_forgotten() {
    WindowDriver app;
    open_preview(app, {});
    app.click("Save PDF…");
    app.find<QFileDialog>().reject();
    QVERIFY(app.services().figure_styles.empty());
    app.click("Keep for reports");
    QCOMPARE(app.services().figure_styles.size(), 1U);
    open_preview(app, {});
    app.click("Forget these settings");
    QVERIFY(app.services().figure_styles.empty());
  }

  void a_map_has_the_stored_orientation_and_names_a_format_only_for_errors() {
    WindowDriver app;
    app.click("See why");
    const auto& map = app.find<HeatMapView>("Heat map");
    const QStringList index =
        app.column("Largest values", "Index").front().remove('[').remove(']').split(", ");
    const quantscope::HeatGrid& grid = map.data().overview;
    const auto hottest = static_cast<quantscope::Count>(
        std::ranges::max_element(grid.cells, {}, [](float value) { return std::abs(value); }) -
        grid.cells.begin());
    QCOMPARE(hottest / grid.width, index[0].toULongLong() / grid.cell_height);
    QCOMPARE(hottest % grid.width, index[1].toULongLong() / grid.cell_width);
    QVERIFY(!map.caption().contains("int8"));
    app.click_tab("Error map");
    QS_CONTAINS(map.caption(), "int8");
  }
};

QTEST_MAIN(FiguresTest)
#include "figures_test.moc"
