#include <QCheckBox>

#include "engine/analyses/formats/survey.h"
#include "engine/backends/cpu/cpu_backend.h"
#include "engine/checkpoints/open_source.h"
#include "engine/formats/registry.h"
#include "tests/ui/window_driver.h"
#include "ui/charts/chart.h"
#include "ui/charts/trade_off_chart.h"
#include "ui/pages/page.h"

using namespace quantscope;
using namespace quantscope::test;
using namespace quantscope::ui;

class FormatsPageTest : public QObject {
  Q_OBJECT

  static TradeOff point_named(WindowDriver& app, const QString& start) {
    for (const TradeOff& point : app.find<TradeOffChart>().data().points) {
      if (qt_text(point.label).startsWith(start)) return point;
    }
    throw std::runtime_error("no point is named " + start.toStdString());
  }

 private Q_SLOTS:
  void a_click_adds_the_format_and_shows_its_levels() {
    WindowDriver app("random:normal:64x256");
    app.click_tab("Formats");
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
    auto& chart = app.find<TradeOffChart>();
    QTest::mouseClick(&chart, Qt::LeftButton, {}, chart.pixel_of(point_named(app, "q3_k")).toPoint());
    app.settle();
    QCOMPARE(app.workspace().formats().back().spec.c_str(), "q3_k");
    QVERIFY(point_named(app, "q3_k").is_ringed);
    QCOMPARE(app.find<Chart>("Levels chart").data().series.at(1).points.size(), 8U);
    QVERIFY(app.window().page().result()->figure("levels").has_data());
    app.click_tab("Tensor");
    QS_CONTAINS(app.text("finding"), "Under q3_k");
  }

  void a_format_that_skips_tensors_is_hollow_until_all_skip_them() {
    WindowDriver app("sample");
    app.click_tab("Formats");
    QVERIFY(point_named(app, "q6_k").is_hollow && !point_named(app, "q6_k").is_joined);
    QS_CONTAINS(qt_text(point_named(app, "q6_k").label), "%");
    app.find<QCheckBox>().click();
    QVERIFY(!point_named(app, "q6_k").is_hollow && point_named(app, "q6_k").is_joined);
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
    app.choose("scope", "Selected tensor");
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
  }

  void the_table_follows_the_widths_but_its_export_is_whole() {
    WindowDriver app("random:normal:64x256");
    app.click_tab("Formats");
    QVERIFY(app.column("Formats table", "Format").contains("int8"));
    app.click_tab("4 bits");
    const QStringList shown = app.column("Formats table", "Format");
    QVERIFY(shown.contains("q4_0") && !shown.contains("int8") && !shown.contains("q3_k"));
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
    app.click_cell("Formats table", static_cast<int>(shown.indexOf("q4_0")));
    QCOMPARE(app.workspace().formats().back().spec.c_str(), "q4_0");
  }

  void a_codebook_loaded_in_the_editor_joins_the_chart() {
    WindowDriver app("random:normal:64x256");
    app.click_tab("Formats");
    app.press(QKeySequence("Ctrl+N"));
    app.choose("entry", "codebook");
    QS_CONTAINS(app.text("problem"), "the codebook is empty");
    app.click("Load levels…");
    app.answer_file_dialog(write_file(app.path("levels.txt"), "[-2, -0.5, 0.5, 2]"));
    QCOMPARE(point_named(app, "codebook of 4").at.x, 2.5);
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
  }

  void previews_come_first_and_say_so() {
    QStringList stages;
    const auto note = [&](const ErrorGrid& grid) {
      QStringList points;
      for (const SurveyPoint& point : survey_of(grid, false).points) {
        points.append(QString::fromStdString(point.format.spec + (point.is_preview ? "?" : "")));
        // NF4 on a Gaussian is at 20.73 dB.
        if (point.format.spec == "nf4") QS_NEAR(point.sqnr_db.value(), 20.73, 0.05);
      }
      stages.append(points.join(' '));
    };
    Execution execution(cpu_backend());
    note(measure_grid(open_source("random:normal:2048x4096"),
                      {.formats = parse_formats({"nf4", "q6_k"}), .on_stage = note}, execution));
    QCOMPARE(stages.join(", "), "nf4?, nf4? q6_k?, nf4 q6_k?, nf4 q6_k");
    stages.clear();
    measure_grid(open_source("random:normal:1000x2000"),
                 {.formats = parse_formats({"nf4"}), .on_stage = note}, execution);
    QCOMPARE(stages, QStringList{"nf4"});
  }
};

QTEST_MAIN(FormatsPageTest)
#include "formats_page_test.moc"
