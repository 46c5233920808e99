#include "tests/ui/window_driver.h"
#include "ui/charts/chart.h"
#include "ui/pages/page.h"

using namespace quantscope::test;
using namespace quantscope::ui;

class WatchPageTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void the_page_follows_a_growing_log_and_a_chosen_tensor() {
    WindowDriver app;
    const QByteArray whole = read_file(fixture("stored/watch-1.jsonl"));
    const QString log = write_file(app.path("run.jsonl"), whole.left(whole.size() - 100));
    app.workspace().open(log.toStdString());
    app.settle();
    QCOMPARE(app.column("Watch table", "Updates"), QStringList(3, "10"));

    write_file(log, whole);
    QTRY_COMPARE(app.column("Watch table", "Updates").size(), 6);
    const auto dashed_end = [&] {
      return app.find<Chart>("Dead share over steps").data().series.at(1).points.back().y;
    };
    QCOMPARE(dashed_end(), 6.0);
    app.click_cell("Watch table", 0);
    QCOMPARE(dashed_end(), 2.0);
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
    app.click("Show the worst");
    QCOMPARE(dashed_end(), 6.0);
  }
};

QTEST_MAIN(WatchPageTest)
#include "watch_page_test.moc"
