#include <QAbstractItemModelTester>
#include <QClipboard>
#include <QHeaderView>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QSignalSpy>
#include <QTableView>

#include "tests/ui/window_driver.h"
#include "ui/charts/chart.h"
#include "ui/charts/heat_map_view.h"
#include "ui/pages/page.h"

using namespace quantscope;
using namespace quantscope::test;
using namespace quantscope::ui;

class PagesTest : public QObject {
  Q_OBJECT

  static void click_at(Plot& plot, Point position) {
    QTest::mouseClick(&plot, Qt::LeftButton, {}, plot.to_pixel(position).toPoint());
  }

 private Q_SLOTS:
  void the_model_page_warns_and_one_click_shows_why() {
    WindowDriver app;
    QS_CONTAINS(app.text("finding"), "int8:block=row has the least error");
    QS_CONTAINS(app.text("warning"), "h.1.mlp.c_fc.weight under int8:");
    QS_CONTAINS(app.text("notes"), "gpt2 preset");
    QCOMPARE(app.column("Model table", "Tensor").size(), 7 * 4);
    app.click("See why");
    QCOMPARE(app.text("name"), "h.1.mlp.c_fc.weight");
    QS_CONTAINS(app.text("finding"), "500 at [5, 9]");
    QCOMPARE(app.column("Largest values", "Index").front(), "[5, 9]");
    QS_CONTAINS(qt_text(app.find<Chart>().data().annotations.at(0).text), "500");
    QVERIFY(app.window().minimumSizeHint().width() <= 1280 && app.window().minimumSizeHint().height() <= 720);
  }

  void a_row_a_dot_and_a_cell_each_open_their_tensor() {
    WindowDriver app;
    app.click_cell("Model table", 3);
    QCOMPARE(app.text("name"), "h.0.attn.c_proj.weight");
    QS_CONTAINS(app.text("finding"), "Under nf4 ");
    app.click_tab("Model");
    click_at(app.find<Chart>(), app.find<Chart>().data().series[1].points[4]);
    app.settle();
    QCOMPARE(app.text("name"), "wte.weight");
    QS_CONTAINS(app.text("finding"), "Under int8:block=row ");
    app.click_tab("Model");
    click_at(app.find<HeatMapView>(), {0, 1});
    app.settle();
    QCOMPARE(app.text("name"), "h.0.mlp.c_fc.weight");
  }

  void tables_sort_filter_and_copy() {
    WindowDriver app("sample");
    QTableView& table = app.table("Model table");
    const QAbstractItemModelTester tester(table.model());
    app.type(*app.find<QWidget>("Model table").findChild<QLineEdit*>(), "DOWN nf4");
    QCOMPARE(app.column("Model table", "Format"), QStringList(6, "nf4"));
    const QHeaderView* titles = table.horizontalHeader();
    for (int click = 0; click < 2; ++click)
      QTest::mouseClick(titles->viewport(), Qt::LeftButton, {}, {20, 8});
    QCOMPARE(app.column("Model table", "Tensor").front(), "layers.5.mlp.down.weight");
    table.setFocus();
    app.press(QKeySequence::Copy);
    const QStringList lines = QGuiApplication::clipboard()->text().split('\n', Qt::SkipEmptyParts);
    QCOMPARE(lines.size(), 7);
    QVERIFY(lines[0].startsWith("tensor\tshape\tformat\tbits_per_weight"));
    QVERIFY(lines[1].startsWith("layers.5.mlp.down.weight\t128x512\tnf4\t4.5\t"));
  }

  void a_long_table_is_sorted_in_a_job() {
    const QTemporaryDir folder;
    std::vector<NamedTensor> tensors(3000, {"", {1, 2}, {1, 0.3F}});
    for (std::size_t i = 0; i < tensors.size(); ++i) tensors[i].name = QString("h.%1.w").arg(i);
    WindowDriver app(write_file(folder.filePath("many"), safetensors(tensors)));
    for (int click = 0; click < 2; ++click) {
      QTest::mouseClick(app.table("Model table").horizontalHeader()->viewport(), Qt::LeftButton, {}, {20, 8});
    }
    app.settle();
    app.click_cell("Model table", 4);
    QCOMPARE(app.text("name"), "h.2998.w");
  }

  void every_table_equals_that_of_its_command() {
    const QTemporaryDir odd(QDir::tempPath() + "/it's $a folder-XXXXXX");
    WindowDriver app(write_small_gpt2(odd.path()));
    app.workspace().set_rules({.exclude = {"-x", "h.0.ln*"}, .keep = {"wte*"}, .axes = {{"*c_proj*", -2}}});
    app.settle();
    for (const char* rows : {"Every tensor", "Totals", "Totals by role"}) {
      app.choose("rows", rows);
      QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
    }
    app.click("See why");
    for (const char* view : {"Errors", "Outputs", "Inputs", "Codes", "Block size", "Clipping", "Values"}) {
      app.click_tab(view);
      QVERIFY(!app.find<Chart>().data().series.empty());
      QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
    }
    app.find<Chart>().zoom_to({{-3, 2}, {}});
    app.settle();
    QCOMPARE(app.column("Chart table", "From").front(), "-3");
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
  }

  void charts_zoom_pan_reset_and_hide_series() {
    WindowDriver app;
    auto& chart = app.find<Chart>();
    const PlotView home = chart.view();
    const QPoint centre = chart.area().center().toPoint();
    QWheelEvent wheel(centre, chart.mapToGlobal(centre), {}, {0, 120}, Qt::NoButton, {}, Qt::NoScrollPhase,
                      false);
    QCoreApplication::sendEvent(&chart, &wheel);
    QS_NEAR(chart.view().x.length(), 0.75 * home.x.length(), 1e-9);
    const double before = chart.view().x.low;
    QTest::mousePress(&chart, Qt::MiddleButton, {}, centre);
    QTest::mouseMove(&chart, centre + QPoint(20, 0));
    QTest::mouseRelease(&chart, Qt::MiddleButton, {}, centre + QPoint(20, 0));
    QVERIFY(chart.view().x.low < before);
    QTest::keyClick(&chart, Qt::Key_Escape);
    QVERIFY(chart.view() == home);

    QTest::mousePress(&chart, Qt::LeftButton, {}, chart.to_pixel({0.5, 45}).toPoint());
    QTest::mouseRelease(&chart, Qt::LeftButton, {}, chart.to_pixel({3.5, 30}).toPoint());
    QS_NEAR(chart.view().x.low, 0.5, 0.05);
    QS_NEAR(chart.view().y.low, 30, 0.5);
    QTest::keyClick(&chart, Qt::Key_Escape);

    QCOMPARE(chart.read_out(chart.to_pixel({4, 30})).value().title, "wte.weight");
    QCOMPARE(chart.read_out(centre).value().lines.size(), 4U);
    QTest::mouseClick(&chart, Qt::LeftButton, {}, chart.legend_boxes()[0].center().toPoint());
    QCOMPARE(chart.read_out(centre).value().lines.front().name, "int8:block=row");
  }

  void figures_are_saved_and_copied() {
    WindowDriver app;
    const QList<QAction*> actions = app.find<Chart>().actions();
    actions[0]->trigger();
    QVERIFY(QGuiApplication::clipboard()->image().width() >= app.find<Chart>().width() * 3);
    actions[1]->trigger();
    app.click("Save SVG…");
    app.answer_file_dialog(app.path("a.svg"));
    actions[2]->trigger();
    app.answer_file_dialog(app.path("a.csv"));
    QS_CONTAINS(read_file(app.path("a.svg")), ">int8:block=row</text>");
    for (const char* text : {">gpt2</text>", ">SQNR of each tensor</text>"})
      QS_CONTAINS(read_file(app.path("a.svg")), text);
    QCOMPARE(parse_csv(read_file(app.path("a.csv"))).size(), 5 * 4);
    QCOMPARE(parse_csv(read_file(app.path("a.csv"))).last()["label"], "wte.weight");
  }

  void the_heat_map_zooms_down_to_single_numbers() {
    const QTemporaryDir folder;
    std::vector<float> values(1500UL * 1000, 0.5F);
    values[1234 * 1000 + 567] = -42;
    WindowDriver app(write_file(folder.filePath("w"), safetensors({{"w", {1500, 1000}, values}})));
    app.click_tab("Tensor");
    auto& map = app.find<HeatMapView>();
    QCOMPARE(map.read_out(map.to_pixel({567, 1234})).value().lines.at(0).value, "-42");
    app.click_cell("Largest values", 0);
    QCOMPARE(map.read_out(map.to_pixel({567, 1234})).value().lines.at(0).value, "[1234, 567]");
    QCOMPARE(map.read_out(map.to_pixel({568, 1234})).value().lines.at(1).value, "0.5");
    app.click_tab("Error map");
    QS_NEAR(map.read_out(map.to_pixel({568, 1234})).value().lines.at(1).value.toDouble(),
            2 * 42 / 127.0 - 0.5, 1e-6);
    app.choose("format", "nf4");  // the zoom stays, and the outlier's block is zeroed
    QCOMPARE(map.read_out(map.to_pixel({568, 1234})).value().lines.at(1).value, "-0.5");
  }

  void odd_tensors_never_break_a_page() {
    const QTemporaryDir folder;
    WindowDriver app(
        write_file(folder.filePath("odd"), safetensors({{"<b>&zero", {2, 2}, {0, 0, 0, 0}},
                                                        {"huge", {1, 3}, {3e38F, -3e38F, 1e-45F}},
                                                        {"nan", {1, 2}, {NAN, INFINITY}},
                                                        {"one", {}, {1}},
                                                        {"void", {0, 3}, {}}})));
    for (std::size_t tensor = 0; tensor < 5; ++tensor) {
      app.workspace().select_tensor(tensor);
      app.click_tab("Tensor");
      for (const char* view : {"Errors", "Rows", "Columns", "Codes", "Block size", "Clipping", "Values"}) {
        app.click_tab(view);
        QVERIFY(!app.window().grab().isNull());
        QCOMPARE(app.window().error(), tensor < 4 ? "" : "tensor 'void' has nothing to inspect: empty");
      }
    }
  }

  void another_chart_can_follow_one_that_was_cancelled() {
    WindowDriver app;
    app.window().show_page("tensor");
    const auto cancelling = connect(&app.services().jobs, &JobRunner::activity_changed, &app.services().jobs,
                                    &JobRunner::cancel_all);
    app.settle();
    disconnect(cancelling);
    app.click_tab("Outputs");
    QCOMPARE(app.window().error(), "");
    QVERIFY(!app.find<HeatMapView>("Heat map").data().overview.cells.empty());
  }

  void a_survey_that_has_stopped_does_not_say_that_it_is_measuring() {
    WindowDriver app;
    for (const auto& file : app.workspace().source()->catalog().files) std::filesystem::resize_file(file, 1);
    app.click_tab("Formats");
    QS_CONTAINS(app.window().error(), "changed");
    QCOMPARE(app.text("finding"), "");
  }

  void a_plans_example_rule_matches_and_an_idle_rule_is_a_warning() {
    WindowDriver app;
    app.click_tab("Plan");
    auto& rules = app.find<QPlainTextEdit>("Rules");
    QCOMPARE(rules.placeholderText(), "such as *wte*=q8_0");
    app.type(rules, "*embed*=int8");
    QTRY_VERIFY(app.window().page().result() && !app.window().page().result()->warnings.empty());
    QS_CONTAINS(app.text("warning"), "'*embed*' matches no tensor");
  }

  void a_damaged_tensor_leads_to_its_formats() {
    WindowDriver app;
    app.click("See why");
    app.click("Find a better format");
    QCOMPARE(app.column("Formats table", "Worst tensor").front(), "h.1.mlp.c_fc.weight");
    QS_CONTAINS(app.text("finding"), "In the place of int8 (");
  }
};

QTEST_MAIN(PagesTest)
#include "pages_test.moc"
