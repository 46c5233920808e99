#include <QAbstractItemModelTester>
#include <QComboBox>
#include <QDir>
#include <QInputDialog>
#include <QLineEdit>
#include <QMenu>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QScopeGuard>
#include <QSettings>
#include <QSpinBox>
#include <QTreeView>

#include "engine/checkpoints/source_spec.h"
#include "engine/workspace/workspace_file.h"
#include "tests/ui/window_driver.h"
#include "ui/charts/chart.h"
#include "ui/shell/open_menu.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

using namespace quantscope::test;
using namespace quantscope::ui;

class ShellTest : public QObject {
  Q_OBJECT

  static QString formats_shown(WindowDriver& app) {
    QStringList names;
    for (const quantscope::Series& series : app.find<Chart>().data().series)
      names.append(QString("%1/%2").arg(qt_text(series.name)).arg(series.colour.value()));
    return names.join(' ');
  }

  static void drop(WindowDriver& app, const QString& path) {
    drop_url(app, QUrl::fromLocalFile(path).toEncoded());
  }

  static void drop_url(WindowDriver& app, const QByteArray& url) {
    QMimeData data;
    data.setData("text/uri-list", url + "\r\n");
    QDragEnterEvent enter({500, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QDropEvent release({500, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QCoreApplication::sendEvent(&app.window(), &enter);
    QCoreApplication::sendEvent(&app.window(), &release);
    app.settle();
  }

 private Q_SLOTS:
  void sources_open_by_dialog_by_drop_and_from_the_recent_list() {
    WindowDriver app;
    app.press(QKeySequence::Open);
    app.answer_file_dialog(write_file(app.path("first"), safetensors({{"a", {1}, {1}}})));
    QCOMPARE(app.column("Model table", "Tensor").front(), "a");
    drop(app, write_file(app.path("second & last"), safetensors({{"b", {1}, {1}}})));
    QCOMPARE(app.column("Model table", "Tensor").front(), "b");
    auto* menu = app.window().findChild<OpenMenu*>();
    menu->popup({0, 0});
    QTest::keyClick(menu, Qt::Key_2);
    app.settle();
    QCOMPARE(app.column("Model table", "Tensor").front(), "a");
  }

  void a_bad_file_leaves_what_was_open() {
    WindowDriver app;
    drop(app, write_file(app.path("cut"), safetensors({{"a", {2}, {1, 2}}}).chopped(1)));
    QS_CONTAINS(app.text("error"), "cut: truncated");
    QCOMPARE(app.column("Model table", "Tensor").size(), 28);
    app.click("Dismiss");

    write_file(app.path("gpt2/model.safetensors"), safetensors({{"new", {1}, {1}}}));
    app.click("See why");
    QS_CONTAINS(app.text("error"), "changed while it was open");
    app.click_tab("Model");
    QCOMPARE(app.column("Model table", "Tensor").size(), 28);
    app.click_tab("Tensor");
    app.click("Reload");
    app.click_tab("Model");
    QCOMPARE(app.column("Model table", "Tensor").front(), "new");
  }

  void an_export_that_cannot_be_written_is_reported() {
    WindowDriver app;
    app.click("Export CSV");
    app.answer_file_dialog("/proc/table.csv");
    QS_CONTAINS(app.text("error"), "/proc/table.csv: cannot write");
  }

  void formats_are_added_edited_and_removed_and_keep_their_colours() {
    WindowDriver app;
    app.click("int8:block=row");
    app.click("Remove");
    QCOMPARE(formats_shown(app), "int8/0 int8:block=64/2 nf4/3");
    app.click("+ Format");
    app.choose("entry", "nf4");
    app.choose("scale", "dq");
    app.type(app.find<QComboBox>("block"), "7");
    QS_CONTAINS(app.text("problem"), "must be even");
    app.type(app.find<QComboBox>("block"), "32");
    app.click("Add");
    QCOMPARE(formats_shown(app), "int8/0 int8:block=64/2 nf4/3 nf4:block=32:scale=dq/1");
    app.click("int8");
    app.type(app.find<QComboBox>("block"), "64");  // a twin, so the 6 on the way to it must not stay
    QCOMPARE(formats_shown(app), "int8/0 int8:block=64/2 nf4/3 nf4:block=32:scale=dq/1");
    app.type(app.find<QComboBox>("block"), "tensor");
    app.choose("round", "away");
    QCOMPARE(formats_shown(app), "int8:round=away/0 int8:block=64/2 nf4/3 nf4:block=32:scale=dq/1");
  }

  void rules_apply_and_a_bad_one_keeps_the_last_result() {
    WindowDriver app;
    app.click("Rules");
    app.type(app.find<QPlainTextEdit>("Include only"), "wte*");
    QTRY_COMPARE(app.column("Model table", "Tensor"), QStringList(4, "wte.weight"));
    app.type(app.find<QPlainTextEdit>("Output axis"), "wte*=5");
    QTRY_VERIFY(app.window().error().contains("has no axis 5"));
    QCOMPARE(app.column("Model table", "Tensor").size(), 4);
  }

  void a_generated_tensor_follows_its_controls() {
    WindowDriver app;
    app.click("Generate");
    app.choose("distribution", "uniform");
    app.type(app.find<QSpinBox>("rows"), "12");
    app.type(app.find<QDoubleSpinBox>("high"), "2,5");
    QS_NEAR(app.column("Largest values", "Value").front().toDouble(), 2.5, 0.01);
    app.click_tab("Model");
    QCOMPARE(app.workspace().source_spec(), "random:uniform:12x1024:high=2.5");
    QCOMPARE(app.column("Model table", "Shape").front(), "12x1024");
    QS_CONTAINS(app.text("notes"), "Synthetic");
  }

  void the_tree_is_searched_and_opened_from_the_keyboard() {
    WindowDriver app;
    auto& tree = app.find<QTreeView>();
    const QAbstractItemModelTester tester(tree.model());
    QCOMPARE(tree.model()->rowCount(), 3);
    app.press(QKeySequence::Find);
    app.type(*QApplication::focusWidget(), "h.0 PROJ");
    QCOMPARE(tree.model()->rowCount(), 1);
    QTest::keyClick(QApplication::focusWidget(), Qt::Key_Return);
    app.settle();
    QCOMPARE(app.text("name"), "h.0.attn.c_proj.weight");
    app.type(app.find<QLineEdit>("find"), "");
    QTest::keyClick(&tree, Qt::Key_Down);
    app.settle();
    QCOMPARE(app.text("name"), "h.0.ln_1.weight");
  }

  void cancel_stops_long_work_and_the_window_goes_on() {
    WindowDriver app;
    app.workspace().open("random:normal:1000000x1000000");
    const auto is_cancel = [](const QPushButton* button) {
      return button->isVisible() && button->text() == "Cancel";
    };
    QTRY_VERIFY(std::ranges::any_of(app.window().findChildren<QPushButton*>(), is_cancel));
    app.click("Cancel");
    QCOMPARE(app.text("error"), "Cancelled.");
    drop(app, app.path("gpt2"));
    QCOMPARE(app.window().error(), "");
    QCOMPARE(app.column("Model table", "Tensor").size(), 28);
  }

  void a_name_that_is_not_utf8_opens_in_every_way() {
    WindowDriver app;
    const std::string folder = app.path("").toStdString() + "/";
    const std::string source = quantscope::absolute_path(folder + "caf\xe9's 100%");
    const std::string workspace = folder + "\xff.quantscope";
    // Qt's own file functions cannot take such a name, nor remove the files.
    const QScopeGuard remove([&] {
      for (const std::string& path : {source, workspace, folder + "\xfe.png"}) std::filesystem::remove(path);
    });
    std::filesystem::rename(write_file(app.path("t"), safetensors({{"a", {2}, {1, 2}}})).toStdString(),
                            source);
    const auto leave = [&] { drop(app, app.path("gpt2")); };

    const QByteArray url = QUrl::fromLocalFile(app.path("caf")).toEncoded() + "%E9's%20100%25";
    drop_url(app, url);
    QCOMPARE(app.workspace().source_spec(), source);
    QS_CONTAINS(app.window().windowTitle(), R"(caf\xe9's 100%)");
    QCOMPARE(app.csv_of_copied_command(), app.exported_csv());

    leave();
    app.press(QKeySequence("Ctrl+L"));
    app.find<QInputDialog>().setTextValue(app.path(R"(caf\xe9's 100%)"));
    app.find<QInputDialog>().accept();
    app.settle();
    QCOMPARE(app.workspace().source_spec(), source);

    const Outcome shot =
        run_program("sh", {"-c", R"sh(cd "$1" && "$0"-cli analyze caf* --save "$(printf '\377').quantscope" &&
        "$0" caf* --screenshot /dev/null && "$0" *.quantscope --screenshot "$(printf '\376').png")sh",
                           QFileInfo(cli_program()).dir().filePath("quantscope"), app.path("")});
    QCOMPARE(shot.errors, "");
    QVERIFY(std::filesystem::exists(folder + "\xfe.png"));

    leave();
    app.workspace().open(workspace);
    app.settle();
    QCOMPARE(app.workspace().source_spec(), source);
    app.workspace().remove_format(0);
    app.press(QKeySequence::Save);
    QCOMPARE(quantscope::read_workspace(workspace).choices.formats.size(), 3U);

    drop_url(app, url);
    leave();
    QSettings().sync();
    auto* menu = app.window().findChild<OpenMenu*>();
    menu->popup({0, 0});
    QTest::keyClick(menu, Qt::Key_2);
    app.settle();
    QCOMPARE(app.workspace().source_spec(), source);
  }

  void the_theme_reaches_the_charts() {
    WindowDriver app;
    const auto lightness = [&] {
      return app.find<Chart>().grab().toImage().pixelColor(app.find<Chart>().width() - 5, 5).lightness();
    };
    QVERIFY(lightness() > 200);
    app.press(QKeySequence("Ctrl+T"));
    QVERIFY(lightness() < 60);
  }

  void a_screenshot_needs_no_display() {
    const QTemporaryDir folder;
    const QString program = QFileInfo(cli_program()).path() + "/quantscope";
    const QStringList bare = {"-u",
                              "DISPLAY",
                              "-u",
                              "QT_QPA_PLATFORM",
                              "-u",
                              "WAYLAND_DISPLAY",
                              "XDG_CONFIG_HOME=" + folder.path()};
    const Outcome saved = run_program(
        program, {"--page", "tensor", "--theme", "dark", "--screenshot", folder.filePath("a.png")}, bare);
    QCOMPARE(saved.errors, "");
    QCOMPARE(QImage(folder.filePath("a.png")).size(), QSize(1440, 900));
    const Outcome failed =
        run_program(program, {"/no/such/file", "--screenshot", folder.filePath("b.png")}, bare);
    QCOMPARE(failed.exit_code, 1);
    QS_CONTAINS(failed.errors, "/no/such/file: cannot open");
    QVERIFY(!QFile::exists(folder.filePath("b.png")));
    QCOMPARE(
        run_program(program, {"--page", "nothing", "--screenshot", folder.filePath("b.png")}, bare).exit_code,
        2);
  }

  void edits_to_formats_and_rules_are_undone_and_redone() {
    WindowDriver app;
    const QByteArray first = app.exported_csv();
    app.workspace().remove_format(1);
    app.workspace().set_rules({.exclude = {"wte.*"}});
    app.settle();
    const QStringList edited = app.column("Model table", "Format");
    QCOMPARE(edited.size(), 6 * 3);
    app.press(QKeySequence("Ctrl+Z"));
    QCOMPARE(app.column("Model table", "Format").size(), 7 * 3);
    app.press(QKeySequence("Ctrl+Z"));
    QCOMPARE(app.csv_of_copied_command(), first);
    QCOMPARE(app.workspace().colour_of(app.workspace().formats()[1]), 1U);
    app.press(QKeySequence("Ctrl+Shift+Z"));
    app.press(QKeySequence("Ctrl+Shift+Z"));
    QCOMPARE(app.column("Model table", "Format"), edited);
    app.press(QKeySequence("Ctrl+Z"));
    app.workspace().remove_format(0);
    QVERIFY(app.workspace().can_undo() && !app.workspace().can_redo());
  }
};

QTEST_MAIN(ShellTest)
#include "shell_test.moc"
