// The Quality and Activations pages.
#include <QComboBox>
#include <QFile>
#include <QLineEdit>
#include <QMenu>
#include <QTableView>
#include <QTextEdit>

#include "tests/ui/window_driver.h"
#include "ui/charts/heat_map_view.h"
#include "ui/charts/stacked_bars_view.h"
#include "ui/charts/trade_off_chart.h"
#include "ui/pages/page.h"
#include "ui/shell/document.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/choice_button.h"
#include "ui/widgets/path_button.h"

using namespace quantscope;
using namespace quantscope::test;

class QualityPagesTest : public QObject {
  Q_OBJECT

  static QString shown_page(WindowDriver& driver) { return driver.pages().page().objectName(); }

 private Q_SLOTS:
  void the_model_page_leads_to_a_run_that_equals_the_command() {
    WindowDriver driver("sample-lm");
    driver.use_short_runs();
    driver.click("Measure the effect\non its output");
    QCOMPARE(shown_page(driver), "quality");
    QCOMPARE(driver.column("Quality table", "Candidate").size(), 5);
    QCOMPARE(driver.exported_csv(), driver.csv_of_copied_command());
    const TradeOffPlot& plot = driver.find<ui::TradeOffChart>().data();
    QCOMPARE(plot.points.size(), 4U);
    QVERIFY(plot.points[0].y_error->holds(plot.points[0].at.y));
    driver.click_tab("Text");
    QS_CONTAINS(driver.find<QTextEdit>().toPlainText(), "[window 0] …");
  }

  void methods_and_mixtures_stand_side_by_side() {
    WindowDriver driver("sample-lm");
    driver.use_short_runs();
    driver.show_view("evaluate");
    driver.find<ui::ChoiceButton>("Formats").choose({"q4_0"});
    driver.find<ui::ChoiceButton>("Mixtures").choose({"Q4_K_M"});
    driver.find<ui::ChoiceButton>("Method").choose({"nearest", "gptq"});
    driver.find<ui::PathButton>("Calibration").set_paths({fixture("tokenizers/text.txt").toStdString()});
    driver.type(driver.find<QLineEdit>("Its windows"), "2");
    driver.click("Run again");
    QCOMPARE(driver.find<ui::TradeOffChart>().data().points.size(), 4U);
    QCOMPARE(driver.column("Quality table", "Method").count("gptq"), 2);
    const StackedBars& bars = driver.find<ui::StackedBarsView>().data();
    QCOMPARE(bars.bars[1], "q4_0 + gptq");
    QS_NEAR(bars.parts[1].points[1].y, parse_csv(driver.exported_csv())[2]["kl"].toDouble(), 1e-12);
    QCOMPARE(driver.exported_csv(), driver.csv_of_copied_command());
  }

  void a_cell_or_a_layer_opens_its_tensor() {
    WindowDriver driver("sample-lm");
    driver.use_short_runs();
    driver.show_view("evaluate");
    auto& map = driver.find<ui::HeatMapView>();
    QCOMPARE(map.data().y.names[4], "self_attn.o_proj");
    QTest::mouseClick(&map, Qt::LeftButton, {}, map.to_pixel({2, 4}).toPoint());
    driver.settle();
    QCOMPARE(shown_page(driver), "tensor");
    QCOMPARE(driver.workspace().tensor_name(), "model.layers.2.self_attn.o_proj.weight");

    driver.show_view("evaluate");
    driver.choose("Split KL by", "layer");
    driver.click("Run again");
    driver.click_tab("Groups");
    QCOMPARE(driver.exported_csv(), driver.csv_of_copied_command());
    driver.click_cell("Quality table", 2);
    QCOMPARE(shown_page(driver), "tensor");
    QVERIFY(driver.workspace().tensor_name()->starts_with("model.layers.1."));
  }

  void a_bar_of_another_file_opens_the_error_of_that_file() {
    WindowDriver driver("sample-lm");
    const QString other = driver.path("int4.safetensors");
    const QString saved = driver.path("run.quantscope");
    QCOMPARE(run_cli({"export", "sample-lm", "--format", "int4", "--output", other}).exit_code, 0);
    QCOMPARE(
        run_cli({"evaluate", "--other", other, "--by", "role", "--context", "16", "--save", saved}).exit_code,
        0);
    driver.reopen(saved);
    auto& bars = driver.find<ui::StackedBarsView>();
    QTest::mouseClick(&bars, Qt::LeftButton, {}, bars.to_pixel({bars.view().x.high / 2, 2}).toPoint());
    driver.settle();
    QCOMPARE(shown_page(driver), "tensor");
    QVERIFY(driver.workspace().tensor_name()->ends_with("k_proj.weight"));
    QCOMPARE(driver.workspace().compared_spec()->text, other.toStdString());

    driver.reopen(fixture("models/qwen3"));
    driver.show_view("evaluate");
    QVERIFY(driver.find<ui::PathButton>("Other files").paths().empty());
  }

  void a_long_run_waits_to_be_asked_for() {
    WindowDriver driver("sample-lm");
    driver.window().document().set_pages({{"evaluate", {{"format", {"all"}}, {"windows", {"100000"}}}}});
    driver.show_view("evaluate");
    QS_CONTAINS(driver.find<ui::Banner>("offer").text(), "This runs the model, which takes about");
    QVERIFY(!driver.pages().page().shown_view().result());
    driver.click("Run");
    QS_CONTAINS(driver.pages().page().error(), "which fill 38 windows of 512");
  }

  void a_result_never_outlives_its_model() {
    WindowDriver driver("sample");
    driver.use_short_runs();
    driver.show_view("activations");
    driver.click("Open sample-lm");
    QCOMPARE(driver.column("Activations table", "Tensor").size(), 4 * 7 * 3);
    QCOMPARE(driver.exported_csv(), driver.csv_of_copied_command());
    driver.reopen(fixture("converted/phi3"));
    QS_CONTAINS(driver.pages().page().error(), "'phi3' is not supported");
    QVERIFY(driver.column("Activations table", "Tensor").isEmpty());
  }

  void a_saved_run_comes_back_with_its_text() {
    WindowDriver driver("sample-lm");
    const QString text = write_file(driver.path("a & b.txt"), QByteArray("<b>not bold</b> ").repeated(4));
    const QString saved = driver.path("run.quantscope");
    QCOMPARE(run_cli({"evaluate", "--format", "q4_0", "--kv", "q8_0", "--text", text, "--context", "64",
                      "--windows", "1", "--save", saved})
                 .exit_code,
             0);
    driver.reopen(saved);
    QCOMPARE(shown_page(driver), "quality");
    QCOMPARE(driver.column("Quality table", "Candidate"), QStringList({"original", "q4_0"}));
    QCOMPARE(driver.find<ui::PathButton>("Text").paths(), Words{text.toStdString()});
    QVERIFY_THROWS_EXCEPTION(std::runtime_error, driver.find<ui::Banner>());
    driver.click_tab("Text");
    QS_CONTAINS(driver.find<QTextEdit>().toPlainText(), "<b>not bold</b>");
  }

  void saved_importance_is_loaded() {
    WindowDriver driver("sample-lm");
    driver.use_short_runs();
    driver.show_view("activations");
    driver.click("Save importance…");
    driver.answer_file_dialog(driver.path("imatrix.gguf"));
    QVERIFY(driver.workspace().importance());
    QCOMPARE(driver.workspace().importance()->kind, "an imatrix");
  }
};

QTEST_MAIN(QualityPagesTest)
#include "quality_pages_test.moc"
#include "ui/charts/stacked_bars_view.h"
