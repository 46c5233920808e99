#include <QDir>
#include <QFileDialog>
#include <QLineEdit>
#include <QListWidget>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QXmlStreamReader>

#include <sys/resource.h>
#include <QAbstractButton>
#include <QScopeGuard>
#include <csignal>
#include "engine/formats/registry.h"
#include "engine/workspace/workspace_file.h"
#include "tests/ui/window_driver.h"
#include "ui/charts/chart.h"
#include "ui/pages/page.h"
#include "ui/shell/recovery.h"

using namespace quantscope;
using namespace quantscope::test;
using namespace quantscope::ui;

class WorkspacesTest : public QObject {
  Q_OBJECT

  static QString save(WindowDriver& app) {
    app.press(QKeySequence::Save);
    app.answer_file_dialog(app.path("work"));
    return app.path("work.quantscope");
  }

  static QString saved_by_command(const QTemporaryDir& folder, const QString& command) {
    write_small_gpt2(folder.filePath("model"));
    write_file(folder.filePath("state"),
               safetensors({{"w.exp_avg", {2}, {1, 2}}, {"w.exp_avg_sq", {2}, {1, 4}}}));
    run_program("sh", {"-c", "cd \"$1\"; exec \"$0\" " + command + " --csv table.csv --save w.json",
                       cli_program(), folder.path()});
    return folder.filePath("w.json");
  }

 private Q_SLOTS:
  void everything_comes_back_and_no_run_is_repeated() {
    WindowDriver app;
    app.use_short_runs();
    app.workspace().remove_format(0);
    app.workspace().add_format(parse_format("fp8-e4m3"));
    app.workspace().set_rules({.keep = {"wte*"}});
    app.workspace().select_tensor(3);
    app.click_tab("Plan");
    app.type(app.find<QLineEdit>("Bits"), "20,5");
    QMap<QString, QByteArray> tables;
    for (const char* page :
         {"Model", "Tensor", "Plan", "Adam", "Memory", "Benchmark", "Gradients", "Train"}) {
      app.click_tab(page);
      tables[page] = app.exported_csv();
    }
    app.type(app.find<QLineEdit>("Updates"), "9");

    WindowDriver again(save(app));
    QVERIFY(again.window().document().edits().choices == app.window().document().edits().choices);
    QVERIFY(again.window().document().edits().settings == app.window().document().edits().settings);
    QS_CONTAINS(again.text("warning"), "The settings differ from those of this run");
    QCOMPARE(again.exported_csv(), tables["Train"]);
    // Two of them have times, which no second run would give.
    for (const char* page : {"Model", "Tensor", "Plan", "Adam", "Memory", "Benchmark"}) {
      again.click_tab(page);
      QCOMPARE(again.exported_csv(), tables[page]);
    }
    QVERIFY(!again.window().document().holds_unsaved_work());
  }

  void the_window_shows_what_a_command_saved_data() {
    QTest::addColumn<QString>("command");
    for (const char* command :
         {"list model", "analyze model --format fp4 --keep 'wte*' --group-by role",
          "analyze --seed 3 --summary", "compare model model",
          "inspect model --tensor wte.weight --view codes --format nf4",
          "survey model --tensor wte.weight --also int5 --common",
          "plan model --size 30kB --format nf4 --format int8 --rule 'wte*=int4' --tie @experts",
          "ste curve --bits 2 --scale 0.5 --estimator ewgs", "ste probe model --upstream random --summary",
          "ste learn model --tensor wte.weight --steps 7",
          "ste train --steps 4 --seed 5 --estimator lsq-paper",
          "adam --problem sparse --params 500 --steps 4 --optimizer adam8:block=64 --summary",
          "adam state state --eps 0.1",
          "memory --params 7B --times 10 --format nf4 --optimizer adam8:block=64",
          "bench --elements 1024 --repeats 1"})
      QTest::newRow(command) << command;
  }

  void the_window_shows_what_a_command_saved() {
    QFETCH(const QString, command);
    const QTemporaryDir folder;
    WindowDriver app(saved_by_command(folder, command));
    QCOMPARE(app.window().error(), "");
    QCOMPARE(app.exported_csv().replace(folder.path().toUtf8() + '/', ""),
             read_file(folder.filePath("table.csv")));
  }

  void a_moved_source_is_relinked_and_its_results_are_readable_meanwhile() {
    WindowDriver app;
    app.workspace().set_rules({.exclude = {"*.bias"}});
    app.click_tab("Plan");
    app.type(app.find<QPlainTextEdit>("Rules"), "wte*=nf4");
    app.click_tab("Model");
    const QByteArray table = app.exported_csv();
    const QString file = save(app);
    QVERIFY(QDir().rename(app.path("gpt2"), app.path("moved")));

    WindowDriver again(file);
    QS_CONTAINS(again.text("links"), "The source does not open");
    QCOMPARE(again.window().page().objectName(), "results");
    QCOMPARE(again.exported_csv(), table);
    again.press(QKeySequence::Save);
    QVERIFY(read_workspace(file.toStdString()).choices == app.workspace().saved_choices());

    again.click("Relink a folder…");
    again.answer_file_dialog(app.path("moved"));
    QVERIFY_THROWS_EXCEPTION(std::runtime_error, again.text("links"));
    QCOMPARE(again.csv_of_copied_command(), table);
    again.click_tab("Model");
    QCOMPARE(again.exported_csv(), table);
    again.click_tab("Plan");
    QCOMPARE(again.find<QPlainTextEdit>("Rules").toPlainText(), "wte*=nf4");
  }

  void a_changed_source_is_measured_again_beside_the_saved_result() {
    const QTemporaryDir folder;
    WindowDriver app(write_file(folder.filePath("w.csv"), "1 2\n3 5\n"));
    const QByteArray before = app.exported_csv();
    const QString file = save(app);
    write_file(folder.filePath("w.csv"), "1 2\n3 7\n");

    WindowDriver again(file);
    QS_CONTAINS(again.text("links"), "w.csv is not what it was");
    QVERIFY(again.exported_csv() != before);
    again.click_tab("Results");
    again.find<QListWidget>().setCurrentRow(1);
    QCOMPARE(again.exported_csv(), before);
    QS_CONTAINS(again.text("warning"), "w.csv is not what it was when this result was made");

    again.press(QKeySequence::Save);
    again.reopen(file);
    again.find<QListWidget>().setCurrentRow(1);
    QS_CONTAINS(again.text("warning"), "is not what it was");
  }

  void the_original_is_known_again_after_another_has_taken_its_name() {
    const QTemporaryDir folder;
    WindowDriver app(write_file(folder.filePath("w.csv"), "1 2\n3 5\n"));
    const QString file = save(app);
    QFile::rename(folder.filePath("w.csv"), folder.filePath("old.csv"));
    write_file(folder.filePath("w.csv"), "1 2\n3 7\n");

    WindowDriver again(file);
    again.click("Relink a file…");
    again.answer_file_dialog(folder.filePath("old.csv"));
    QVERIFY_THROWS_EXCEPTION(std::runtime_error, again.text("links"));
    again.click_tab("Results");
    QCOMPARE(again.find<QListWidget>().count(), 2);
    again.find<QListWidget>().setCurrentRow(1);
    QVERIFY_THROWS_EXCEPTION(std::runtime_error, again.text("warning"));
    QS_CONTAINS(again.text("command"), "old.csv");
  }

  void a_refused_file_leaves_what_was_open() {
    WindowDriver app;
    const QByteArray table = app.exported_csv();
    app.workspace().open(write_file(app.path("w"), "{\"quantscope_workspace\": 3}").toStdString());
    app.settle();
    QS_CONTAINS(app.window().error(), "use a newer QuantScope");
    QCOMPARE(app.exported_csv(), table);
  }

  void closing_asks_only_about_changes_to_a_file() {
    WindowDriver app;
    const QString file = save(app);
    app.workspace().remove_format(0);
    QVERIFY(!app.window().close());
    app.find<QMessageBox>().button(QMessageBox::Save)->click();
    QTRY_VERIFY(!app.window().isVisible());
    QCOMPARE(read_workspace(file.toStdString()).choices.formats.size(), 3U);
  }

  void saving_before_the_same_file_is_reopened_keeps_the_change() {
    WindowDriver app;
    const QString file = save(app);
    app.workspace().remove_format(0);
    app.workspace().open(file.toStdString());
    app.settle();
    app.find<QMessageBox>().button(QMessageBox::Save)->click();
    app.settle();
    QCOMPARE(app.workspace().formats().size(), 3U);
  }

  void a_command_adds_to_a_workspace_and_the_window_does_not_save_over_that() {
    WindowDriver app;
    const QString file = save(app);
    for (int i = 0; i < 2; ++i) run_cli({"ste", "train", "--steps", "2", "--seed", "5", "--save", file});
    app.press(QKeySequence::Save);
    QS_CONTAINS(app.window().error(), "has been saved by another");
    QCOMPARE(read_workspace(file.toStdString()).results.size(), 2U);
    WindowDriver again(file);
    QCOMPARE(again.workspace().source_spec(), app.workspace().source_spec());
    QS_CONTAINS(again.text("warning"), "The settings differ");  // the page has no seed
  }

  void saving_over_a_changed_file_keeps_the_results_of_both() {
    WindowDriver app;
    const QString file = save(app);
    run_cli({"memory", "--params", "7B", "--save", file});
    app.workspace().remove_format(0);
    app.settle();
    app.press(QKeySequence::Save);
    app.find<QFileDialog>().setOption(QFileDialog::DontConfirmOverwrite);
    app.answer_file_dialog(file);
    QVERIFY(!app.window().document().holds_unsaved_work());
    // The next save, which asks nothing, must keep the command's result too.
    app.workspace().remove_format(0);
    app.settle();
    app.press(QKeySequence::Save);
    QCOMPARE(app.window().error(), "");
    const SavedWorkspace saved = read_workspace(file.toStdString());
    QCOMPARE(saved.choices.formats.size(), 2U);
    QCOMPARE(saved.results.size(), 2U);
    QCOMPARE(std::ranges::count(saved.results, "memory", &SavedResult::page), 1);
  }

  void a_file_that_changes_while_the_window_waits_for_it_is_not_saved_over() {
    WindowDriver app;
    const std::string file = save(app).toStdString();
    SavedWorkspace theirs = read_workspace(file);
    theirs.choices.backend = "reference";
    {
      const FileLock lock(file, {});
      app.window().document().save();
      write_workspace(theirs, file, {});
    }
    app.settle();
    QS_CONTAINS(app.window().error(), "has been saved by another");
    QCOMPARE(read_workspace(file).choices.backend, "reference");
  }

  void a_table_replaces_no_model_and_no_workspace() {
    WindowDriver app;
    const QByteArray workspace = read_file(save(app));
    for (const QByteArray& bytes : {workspace, safetensors({{"w", {1}, {1}}})}) {
      const QString path = write_file(app.path("precious.csv"), bytes);
      app.press(QKeySequence("Ctrl+Shift+E"));
      app.find<QFileDialog>().setOption(QFileDialog::DontConfirmOverwrite);
      app.answer_file_dialog(path);
      QS_CONTAINS(app.window().error(), bytes == workspace ? "it is a workspace" : "it is a file of tensors");
      QCOMPARE(read_file(path), bytes);
    }
  }

  void an_earlier_run_is_shown_again() {
    WindowDriver app;
    app.use_short_runs();
    app.click_tab("Adam");
    const QByteArray first = app.exported_csv();
    app.type(app.find<QLineEdit>("Updates"), "2");
    app.click("Run");
    app.click_tab("Results");
    app.find<QListWidget>().setCurrentRow(1);
    app.click("Remove");
    QCOMPARE(app.find<QListWidget>().count(), 2);
    app.click("Undo removal");
    app.find<QListWidget>().setCurrentRow(0);
    app.click("Show its charts");
    QCOMPARE(app.exported_csv(), first);
    QCOMPARE(app.find<QLineEdit>("Updates").text(), "4");
  }

  void the_state_of_a_killed_window_comes_back() {
    const QTemporaryDir folder;
    const QString file = saved_by_command(folder, "ste train --steps 4 --estimator lsq-paper");
    const QDir state(folder.filePath("QuantScope"));
    QProcess other;
    other.start("env", {"XDG_DATA_HOME=" + folder.path(), "XDG_CONFIG_HOME=" + folder.path(),
                        QFileInfo(cli_program()).dir().filePath("quantscope"), file});
    QTRY_VERIFY_WITH_TIMEOUT(!QDir(state.path()).entryList({"*.quantscope"}).isEmpty(), 60'000);

    WindowDriver app;
    Recovery(app.window(), app.services(), state.path()).start(std::nullopt);
    app.settle();
    QCOMPARE(app.workspace().source_spec(), "sample");
    QCOMPARE(app.window().document().path(), "");  // the other is still alive

    other.kill();
    other.waitForFinished();
    Recovery recovery(app.window(), app.services(), state.path());
    recovery.start(std::nullopt);
    app.settle();
    QS_CONTAINS(app.text("notice"), "did not close properly");
    QCOMPARE(app.window().document().path(), file.toStdString());
    QCOMPARE(app.exported_csv(), read_file(folder.filePath("table.csv")));

    app.workspace().add_format(parse_format("int3"));
    recovery.finish();
    const QFileInfoList left = state.entryInfoList({"*.left.quantscope"}, QDir::Files, QDir::Time);
    QCOMPARE(left.size(), 2);
    QVERIFY(state.entryList({"*.open.quantscope"}).isEmpty());
    QCOMPARE(read_workspace(left[0].filePath().toStdString()).choices.formats.back(), "int3");
  }

  void a_report_has_every_table_and_chart_and_names_stay_text() {
    const QTemporaryDir folder;
    const QString name = "=<script>alert(1)</script>&'";
    WindowDriver app(write_file(folder.filePath("m"), safetensors({{name, {2, 2}, {1, 2, 3, 9}}})));
    app.use_short_runs();
    const QByteArray table = app.exported_csv();
    for (const char* page : {"Tensor", "Adam"}) app.click_tab(page);
    const Document::Edits before = app.window().document().edits();
    app.press(QKeySequence("Ctrl+P"));
    app.click("Export…");
    app.answer_file_dialog(folder.path());
    const QDir report(folder.filePath("quantscope-report"));
    QTRY_VERIFY_WITH_TIMEOUT(report.exists("index.html"), 60'000);

    QCOMPARE(read_file(report.filePath("01-tensors.csv")), table);
    for (const char* file :
         {"01-totals-by-role.csv", "01-sqnr_db.svg", "02-clipping.csv", "02-clipping.svg", "02-error-map.svg",
          "03-adam.csv", "03-adam-summary.csv", "03-adam-drift.svg", "03-adam-second-moment.svg"})
      QVERIFY2(report.exists(file), file);
    const QString html = read_file(report.filePath("index.html"));
    QVERIFY(!html.contains("<script"));
    QS_CONTAINS(html, "=&lt;script&gt;alert(1)&lt;/script&gt;&amp;'");
    QS_CONTAINS(html, "quantscope-cli analyze m");
    QVERIFY(!html.contains(folder.path()));
    QS_CONTAINS(html, "tracks 32-bit");
    QCOMPARE(html.count("src="), report.entryList({"*.svg"}).size());
    QCOMPARE(html.count("src=\"data:"), html.count("src="));
    for (const QString& figure : report.entryList({"*.svg"})) {
      QXmlStreamReader svg(read_file(report.filePath(figure)));
      while (!svg.atEnd())
        QVERIFY(svg.readNext() != QXmlStreamReader::Invalid && svg.name() != QString("script"));
    }
    QVERIFY(app.window().document().edits() == before);
    QCOMPARE(app.window().page().objectName(), "adam");
  }

  void a_report_has_only_the_sections_that_are_ticked() {
    WindowDriver app;
    app.click_tab("Memory");
    app.press(QKeySequence("Ctrl+P"));
    auto& sections = app.find<QListWidget>("Sections");
    QCOMPARE(sections.count(), 2);
    sections.item(0)->setCheckState(Qt::Unchecked);
    app.click("Export…");
    app.answer_file_dialog(app.path("gpt2"));
    const QDir report(app.path("gpt2/quantscope-report"));
    QCOMPARE(report.entryList({"*.csv"}), QStringList{"01-memory.csv"});
  }

  void a_full_disk_leaves_the_workspace_and_no_report() {
    WindowDriver app;
    const QString file = save(app);
    const QByteArray before = read_file(file);
    app.workspace().remove_format(0);
    app.settle();
    std::signal(SIGXFSZ, SIG_IGN);
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const QScopeGuard restore([&] { setrlimit(RLIMIT_FSIZE, &usual); });
    const rlimit small{2000, usual.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);

    app.press(QKeySequence::Save);
    QS_CONTAINS(app.window().error(), "work.quantscope: cannot write");
    QVERIFY(app.window().document().holds_unsaved_work());
    QCOMPARE(read_file(file), before);
    app.press(QKeySequence("Ctrl+P"));
    app.click("Export…");
    app.answer_file_dialog(app.path("gpt2"));
    QTRY_VERIFY_WITH_TIMEOUT(app.window().error().contains("quantscope-report"), 60'000);
    QVERIFY(!QFile::exists(app.path("gpt2/quantscope-report")));
  }

  void files_of_version_1_still_open() {
    WindowDriver app(fixture("stored/workspace-1.quantscope"));
    QVERIFY_THROWS_EXCEPTION(std::runtime_error, app.text("links"));
    QVERIFY_THROWS_EXCEPTION(std::runtime_error, app.text("notice"));
    QCOMPARE(app.workspace().saved_choices().formats, Words({"int8:block=row", "nf4"}));
    QCOMPARE(app.workspace().rules().keep, Words{"fit4"});
    QCOMPARE(app.services().results.entries().size(), 4U);

    app.click_tab("Benchmark");
    QCOMPARE(app.column("Benchmark table", "Speed-up"), QStringList(2, "1.000"));
    const CsvRow frozen = parse_csv(read_file(fixture("stored/benchmark-1.csv"))).back();
    for (const QString& column : frozen.keys())
      QCOMPARE(parse_csv(app.exported_csv()).back()[column], frozen[column]);
    app.click_tab("Adam");
    QCOMPARE(app.column("Adam table", "Optimizer"), QStringList({"adam32", "adam8"}));
    QCOMPARE(app.find<Chart>("Drift").data().series[0].points.size(), 2U);
    app.click_tab("Gradients");
    app.click_tab("Train");
    QCOMPARE(app.column("Training table", "Estimator"), QStringList({"float32", "round-after", "lsq-paper"}));
    QCOMPARE(app.services().results.entries().size(), 5U);  // with the curves
  }
};

QTEST_MAIN(WorkspacesTest)
#include "workspaces_test.moc"
