// The Start page, the row of questions, and the controls that follow the page.
#include <QDir>
#include <QListWidget>
#include <QPushButton>
#include <QTabBar>
#include <QToolBar>
#include <QTreeView>

#include "engine/checkpoints/hub_cache.h"
#include "tests/ui/window_driver.h"

using namespace quantscope::test;
using namespace quantscope::ui;

class StartPageTest : public QObject {
  Q_OBJECT

  QTemporaryDir home_;
  QByteArray path_ = qgetenv("PATH");

  static QStringList items_of(WindowDriver& app, const QString& name) {
    QStringList items;
    const auto& list = app.find<QListWidget>(name);
    for (int row = 0; row < list.count(); ++row) items.append(list.item(row)->text());
    return items;
  }

  static QStringList shown_tools(WindowDriver& app) {
    QStringList shown;
    for (const QPushButton* button : app.window().findChild<QToolBar*>()->findChildren<QPushButton*>()) {
      if (button->isVisible()) shown.append(button->text());
    }
    return shown;
  }

  static void click_question(WindowDriver& app, int index) {
    auto& bar = app.find<QTabBar>("questions");
    QTest::mouseClick(&bar, Qt::LeftButton, {}, bar.tabRect(index).center());
    app.settle();
  }

  QString snapshot(const QString& repository) {
    const QString folder = home_.filePath("hub/models--" + repository + "/snapshots/abc");
    QDir().mkpath(folder);
    return folder;
  }

  // Puts a script in the place of the user's own program.
  void install_hf(const QByteArray& script) {
    QDir().mkpath(home_.filePath("bin"));
    const QString program = write_file(home_.filePath("bin/hf"), "#!/bin/sh\nPATH=/usr/bin:/bin\n" + script);
    QFile::setPermissions(program, QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
  }

 private Q_SLOTS:
  void init() {
    home_ = QTemporaryDir();
    qputenv("HF_HUB_CACHE", home_.filePath("hub").toUtf8());
    qputenv("PATH", home_.filePath("bin").toUtf8());
  }
  void cleanup() { qputenv("PATH", path_); }

  void it_lists_recent_work_and_the_cache() {
    write_small_gpt2(snapshot("acme--tiny"));
    write_file(snapshot("acme--only-config") + "/config.json", "{}");
    for (const char* name : {"a.gguf", "b-00001-of-00002.gguf", "b-00002-of-00002.gguf"})
      write_file(snapshot("acme--packed") + '/' + name, "GGUF");
    WindowDriver app;
    app.click_tab("Start");
    QCOMPARE(items_of(app, "Recent work"), QStringList{app.path("gpt2")});
    QCOMPARE(items_of(app, "In your Hugging Face cache"),
             QStringList({"hf:acme/packed/a.gguf", "hf:acme/packed/b-00001-of-00002.gguf", "hf:acme/tiny"}));
    auto& cached = app.find<QListWidget>("In your Hugging Face cache");
    QTest::mouseClick(cached.viewport(), Qt::LeftButton, {}, cached.visualItemRect(cached.item(2)).center());
    app.settle();
    QCOMPARE(app.workspace().source_spec(), "hf:acme/tiny");
    QS_CONTAINS(app.text("open model"), "tiny");
    QCOMPARE(items_of(app, "Recent work").front(), "hf:acme/tiny");
  }

  void each_step_leads_to_its_view() {
    WindowDriver app;
    app.use_short_runs();
    for (const auto& [step, command] : {std::pair("1  Rank the formats", "survey"),
                                        {"4  Plan and export", "plan"},
                                        {"2  Train with each", "ste train"},
                                        {"2  See what fits", "memory"},
                                        {"1  Time the kernels", "bench"}}) {
      app.press(QKeySequence("Ctrl+H"));
      app.click(step);
      QCOMPARE(app.window().page().shown_view().command(), command);
    }
    app.show_view("survey");
    QCOMPARE(app.window().page().bindings().values().at("widths"), quantscope::Words{"4"});
  }

  void the_steps_answer_their_own_question() {
    WindowDriver app("sample-lm");
    app.use_short_runs();
    const auto take = [&](const QString& step) {
      app.press(QKeySequence("Ctrl+H"));
      app.click(step);
    };
    take("2  Find the worst tensor");
    QCOMPARE(app.workspace().current_candidate().label(), "nf4");
    take("1  Compare the optimizers");
    QVERIFY(!app.window().page().shown_view().result());
    QS_CONTAINS(app.text("warning"), "fine-tunes the open model");

    app.press(QKeySequence("Ctrl+H"));
    app.workspace().compare_with("sample-lm");
    app.settle();
    QCOMPARE(app.window().page().objectName(), "model");
    QCOMPARE(app.services().results.entries().size(), 2U);
    take("2  Run both models");
    QCOMPARE(app.column("Quality table", "Candidate").size(), 2);
  }

  void a_question_shows_its_pages_and_remembers_the_last() {
    WindowDriver app;
    app.click_tab("Tensor");
    click_question(app, 3);
    QCOMPARE(app.window().page().objectName(), "gradients");
    const auto& pages = app.find<QTabBar>("pages");
    QStringList shown;
    for (int i = 0; i < pages.count(); ++i) {
      if (pages.isTabVisible(i)) shown.append(pages.tabText(i));
    }
    QCOMPARE(shown, QStringList({"Gradients", "Adam", "Watch", "Memory"}));
    click_question(app, 1);
    QCOMPARE(app.window().page().objectName(), "tensor");
  }

  void every_page_has_a_key_of_its_own() {
    WindowDriver app;
    app.use_short_runs();
    QStringList reached;
    for (const char* key : {"H", "1", "2", "3", "4", "5", "6", "7", "8", "Shift+W", "9", "0", "Shift+R"}) {
      app.press(QKeySequence(QString("Ctrl+") + key));
      reached.append(app.window().page().objectName());
    }
    QCOMPARE(reached, app.window().page_names());
  }

  void a_page_shows_only_the_controls_that_it_uses() {
    WindowDriver app;
    QCOMPARE(shown_tools(app), QStringList({"Open", "Compare", "Generate", "Rules", "Importance"}));
    QVERIFY(!app.find<QTreeView>().isColumnHidden(1));
    app.click_tab("Gradients");
    QCOMPARE(shown_tools(app), QStringList({"Open", "Generate"}));
    QVERIFY(app.find<QTreeView>().isColumnHidden(1));
    app.click_tab("Plan");
    QCOMPARE(shown_tools(app), QStringList({"Open", "Rules", "Importance"}));
    QVERIFY_THROWS_EXCEPTION(std::runtime_error, app.find<QTreeView>());
    app.press(QKeySequence::Find);
    QCOMPARE(app.window().page().objectName(), "model");
  }

  void a_missing_model_is_downloaded_with_the_users_program() {
    WindowDriver app;
    app.workspace().open("hf:acme/tiny");
    app.settle();
    QS_CONTAINS(app.window().error(), "hf download acme/tiny");
    QVERIFY_THROWS_EXCEPTION(std::runtime_error, app.click("Download"));

    install_hf("echo 'Repository not found' >&2; exit 1");
    app.workspace().open("hf:acme/tiny");
    app.settle();
    app.click("Download");
    QCOMPARE(app.window().error(), "hf:acme/tiny: hf could not download it: Repository not found");

    install_hf(QString("printf '%s\\n' \"$*\" >> '%1'; cp '%2'/* '%3'")
                   .arg(app.path("arguments"), app.path("gpt2"), snapshot("acme--tiny"))
                   .toUtf8());
    app.workspace().open("hf:acme/tiny");
    app.settle();
    app.click("Download");
    QCOMPARE(read_file(app.path("arguments")),
             "download acme/tiny --include *.json\ndownload acme/tiny --include *.safetensors\n");
    QCOMPARE(app.workspace().source_spec(), "hf:acme/tiny");
    QCOMPARE(app.window().error(), "");
  }

  void an_interrupted_download_is_taken_up_again_with_all_its_shards() {
    write_file(snapshot("acme--split") + "/m-00001-of-00002.gguf", "GGUF");
    QCOMPARE(quantscope::download_calls("acme/split/m-00001-of-00002.gguf").at(1).back(),
             "m-*-of-00002.gguf");
    QCOMPARE(quantscope::download_calls("acme/split").size(), 2U);
    write_file(snapshot("acme--split") + "/m-00002-of-00002.gguf", "GGUF");
    QVERIFY(quantscope::download_calls("acme/split/m-00001-of-00002.gguf").empty());
    QVERIFY(quantscope::download_calls("--help").empty());
  }

  void cancel_ends_a_download() {
    install_hf("exec sleep 600");
    WindowDriver app;
    const std::string before = app.workspace().source_spec();
    app.workspace().open("hf:acme/tiny");
    app.settle();
    QTimer::singleShot(100, &app.services().jobs, &JobRunner::cancel_all);
    app.click("Download");
    QCOMPARE(app.workspace().source_spec(), before);
    QCOMPARE(app.window().error(), "");
  }
};

QTEST_MAIN(StartPageTest)
#include "start_page_test.moc"
