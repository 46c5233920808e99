// QUANTSCOPE_ACTIONS and QUANTSCOPE_SEED set the run, and QUANTSCOPE_TRACE prints each action.
#include <malloc.h>
#include <QDir>
#include <QSettings>

#include "engine/results/csv.h"
#include "engine/workspace/workspace_file.h"
#include "tests/ui/random_user.h"
#include "ui/charts/plot.h"
#include "ui/pages/page.h"

#ifdef __SANITIZE_ADDRESS__
extern "C" std::size_t __sanitizer_get_current_allocated_bytes();  // NOLINT(bugprone-reserved-identifier)
#endif

using namespace quantscope;
using namespace quantscope::test;
using namespace quantscope::ui;

class RandomActionsTest : public QObject {
  Q_OBJECT

  int comparisons_ = 0;

  static double heap_megabytes() {
#ifdef __SANITIZE_ADDRESS__
    return static_cast<double>(__sanitizer_get_current_allocated_bytes()) / 1e6;
#else
    return static_cast<double>(mallinfo2().uordblks + mallinfo2().hblkhd) / 1e6;
#endif
  }

  static QString shown_by(WindowDriver& app) {
    const SharedResult& result = app.window().page().shown_view().result();
    if (!result) return "nothing";
    std::string text = result->finding;
    for (const NamedTable& table : result->tables)
      write_csv(table.table, [&](std::string_view line) { text += line; });
    return QString::fromStdString(text);
  }

  // A new window with the same settings has nothing that could be stale. It is then closed in mid-job.
  void compare_with_a_new_window(WindowDriver& app, const QString& file) {
    for (Plot* plot : app.window().findChildren<Plot*>()) plot->reset_view();
    QTest::qWait(450);  // for typed rules
    app.settle();
    const Page& view = app.window().page().shown_view();
    if (view.has_runs() || !view.error().isEmpty() || view.command() == "results" ||
        app.workspace().lacks_source())
      return;
    SavedWorkspace workspace = app.window().document().gather();
    if (const auto tensor = app.workspace().tensor())
      workspace.choices.tensor = app.workspace().source()->catalog().tensors[*tensor].name;
    write_workspace(workspace, file.toStdString(), {});
    WindowDriver fresh(file);
    // The model's analysis suggests a tensor, unless it was cancelled.
    if (const auto suggested = fresh.workspace().tensor(); suggested && !app.workspace().tensor()) {
      app.workspace().suggest_tensor(*suggested);
      app.settle();
    }
    QCOMPARE(shown_by(app), shown_by(fresh));
    ++comparisons_;
    fresh.workspace().open("random:normal:99999x99999");
    QTest::qWait(20);
  }

 private Q_SLOTS:
  void nothing_crashes_hangs_goes_stale_or_grows() {
    constexpr int kActionsPerComparison = 50;
    const int actions = qEnvironmentVariable("QUANTSCOPE_ACTIONS", "400").toInt();
    WindowDriver app;
    app.use_short_runs();
    const QString start = app.path("start.quantscope");
    const SavedWorkspace at_start = app.window().document().gather();
    write_workspace(at_start, start.toStdString(), {});
    SavedWorkspace workspace = at_start;
    workspace.choices.links[kSourceLink].spec += "-gone";
    write_workspace(workspace, app.path("gone.quantscope").toStdString(), {});
    QDir().mkpath(app.path("out"));
    RandomUser user(
        app, qEnvironmentVariableIntValue("QUANTSCOPE_SEED"),
        {app.path("gpt2"), app.path("gpt2"), write_small_gpt2(app.path("twin")), "random:student:64x96",
         fixture("plan/model.gguf"), fixture("plan/imatrix.gguf"), fixture("tensors.safetensors"),
         fixture("files/german.csv"), fixture("files/views.pt"), fixture("files/objects.npy"),
         write_file(app.path("state"),
                    safetensors({{"w.exp_avg", {2}, {1, 2}}, {"w.exp_avg_sq", {2}, {1, 4}}})),
         app.path("none"), start, app.path("gone.quantscope"), app.path("out/saved-0.quantscope")},
        app.path("out"));

    QList<double> heap;
    for (int done = 1; done <= actions; ++done) {
      const QString action = user.act();
      if (qEnvironmentVariableIsSet("QUANTSCOPE_TRACE"))
        std::fprintf(stderr, "%d %s\n", done, qPrintable(action));
      QTest::qWait(done % 4 == 0 ? 15 : 0);
      if (done % kActionsPerComparison != 0) continue;
      app.settle();
      user.close_dialogs();
      // A run is what it was whatever has changed since, so a page that was hidden takes its turn.
      if (const Page& view = app.window().page().shown_view(); view.has_runs() || view.command() == "results")
        app.show_view(app.pages().views()[done / kActionsPerComparison % 7]->command());
      compare_with_a_new_window(app, app.path("now.quantscope"));
      QVERIFY2(!QTest::currentTestFailed(), qPrintable(QString("after action %1").arg(done)));
      if (done % (actions / 4) >= kActionsPerComparison) continue;
      write_workspace(at_start, start.toStdString(), {});
      app.reopen(start);
      heap.append(heap_megabytes());
    }
    qInfo() << comparisons_ << "comparisons; the heap in MB:" << heap;
    QVERIFY(comparisons_ > 0);
    // Caches of fonts, images and hidden pages' results fill early on.
    QVERIFY(heap.back() < heap.front() + 30);
  }
};

QTEST_MAIN(RandomActionsTest)
#include "random_actions_test.moc"
