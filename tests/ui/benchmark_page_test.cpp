// Linked with the stand-in, so that the window meets a GPU and its errors.
#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QSpinBox>

#include "tests/stand_in/gpu/gpu.h"
#include "tests/ui/window_driver.h"
#include "ui/charts/chart.h"
#include "ui/pages/page.h"
#include "ui/widgets/choice_button.h"
#include "ui/widgets/path_button.h"

using namespace quantscope::test;
using namespace quantscope::ui;
using quantscope::stand_in::gpu;

class BenchmarkPageTest : public QObject {
  Q_OBJECT

  // Small enough for the stand-in, and set before the page's first run.
  static void open_with_small_sizes(WindowDriver& app) {
    app.window().findChild<QComboBox*>("Smallest")->setCurrentText("1 Ki");
    app.window().findChild<QComboBox*>("Largest")->setCurrentText("4 Ki");
    app.window().findChild<QLineEdit*>("Threads")->setText("1, 2");
    app.window().findChild<QSpinBox*>("Repeats")->setValue(1);
    app.click_tab("Benchmark");
  }

  static QString series_of(WindowDriver& app, const QString& chart) {
    QStringList names;
    for (const quantscope::Series& series : app.find<Chart>(chart).data().series)
      names.append(QString("%1 (%2)").arg(qt_text(series.name)).arg(series.points.size()));
    return names.join("; ");
  }

  static void choose_reports(WindowDriver& app, const QString& button, const QString& path) {
    app.find<PathButton>(button).set_paths({path.toStdString()});
    app.settle();
  }

 private Q_SLOTS:
  void init() { gpu() = {}; }

  void a_save_says_that_it_waits_for_the_benchmark() {
    WindowDriver app;
    // This job holds the runner until the event loop hears of its end.
    app.services().jobs.submit(
        {[](const JobContext&) { return Delivery(); }, [](const JobFailure&) {}, true});
    app.services().exporter.write("a.csv", {}, [](const auto&...) { return QString(); });
    QCOMPARE(app.text("summary"), "a.csv will be saved when the benchmark has ended.");
    QTRY_COMPARE(app.text("summary"), "Saved a.csv");
  }

  void without_a_gpu_the_page_says_why_and_times_the_processor() {
    gpu().driver_version = 0;
    WindowDriver app;
    open_with_small_sizes(app);
    QS_CONTAINS(app.text("gpu"), "CUDA is unavailable: no NVIDIA driver is installed.");
    QS_CONTAINS(app.text("notes"), "GB/s counts the bytes");
    QCOMPARE(app.column("Benchmark table", "Backend"), QStringList(44, "cpu"));
    QCOMPARE(series_of(app, "Throughput by size"), "Limit: read (2); int8 (2); nf4 (2)");
    const quantscope::SharedResult shown = app.window().page().result();
    app.click_tab("quantize");
    QCOMPARE(app.window().page().result(), shown);
    QCOMPARE(series_of(app, "Throughput by threads"), "Limit: copy (2); int8 (2); nf4 (2)");
  }

  void a_report_is_exported_and_compared() {
    gpu().driver_version = 0;
    WindowDriver app;
    open_with_small_sizes(app);
    app.click("Export CSV");
    app.answer_file_dialog(app.path("report.csv"));
    choose_reports(app, "Baseline", app.path("report.csv"));
    QCOMPARE(app.column("Benchmark table", "Speed-up"), QStringList(44, "1.000"));
    QS_CONTAINS(app.text("finding"), "Over 44 timings in common");
    choose_reports(app, "Baseline", fixture("metrics.csv"));
    QS_CONTAINS(app.text("error"), "not a QuantScope benchmark report");
    QCOMPARE(app.column("Benchmark table", "Speed-up").size(), 44);
  }

  void the_report_of_another_machine_is_drawn_beside_ours() {
    gpu().driver_version = 0;
    WindowDriver app;
    open_with_small_sizes(app);
    choose_reports(app, "Overlays",
                   write_file(app.path("laptop.csv"),
                              "kernel,variant,backend,threads,elements,median_seconds,gb_per_second\n"
                              "analyze,nf4,cpu,8,1024,1,3\nanalyze,nf4,cpu,8,4096,1,5\n"));
    const quantscope::Series& theirs = app.find<Chart>("Throughput by size").data().series.back();
    QS_CONTAINS(qt_text(theirs.name), "laptop");
    QCOMPARE(theirs.points.size(), 2U);
    QCOMPARE(theirs.points.back().y, 5);
    QCOMPARE(app.column("Benchmark table", "Kernel").size(), 44);
  }

  void a_bad_request_keeps_the_last_run() {
    gpu().driver_version = 0;
    WindowDriver app;
    open_with_small_sizes(app);
    app.type(app.find<QLineEdit>("Threads"), "1, two");
    app.click("Run");
    QS_CONTAINS(app.text("error"), "Threads must be a whole number from 1 to 256, not 'two'");
    QCOMPARE(app.column("Benchmark table", "Kernel").size(), 44);
    app.type(app.find<QLineEdit>("Threads"), "1");
    for (QCheckBox* box : app.find<ChoiceButton>("Kernels").findChildren<QCheckBox*>()) {
      if (box->isChecked() && box->text() != "copy") QTest::keyClick(box, Qt::Key_Space);
    }
    app.click("Run");
    QCOMPARE(app.column("Benchmark table", "Kernel"), QStringList(2, "copy"));
    QCOMPARE(series_of(app, "Throughput by size"), "Limit: copy (2); copy (2)");
  }

  void a_gpu_is_timed_with_and_without_the_transfer() {
    WindowDriver app;
    open_with_small_sizes(app);
    QS_CONTAINS(series_of(app, "Throughput by size"), "nf4 on cuda (2); nf4 on cuda, with transfer (2)");
  }

  void a_device_error_leaves_the_window_usable() {
    WindowDriver app;
    const QStringList on_processor = app.column("Model table", "SQNR dB");
    app.choose("backend", "cuda");
    QS_CONTAINS(app.text("summary"), "CUDA, Stand-in");
    QCOMPARE(app.column("Model table", "SQNR dB"), on_processor);

    gpu().memory_bytes = 100;
    app.click("See why");
    QS_CONTAINS(app.text("error"), "out of memory");
    gpu().memory_bytes = SIZE_MAX;
    app.click("Try again");
    QCOMPARE(app.window().error(), "");

    gpu().kernels_until_fault = 0;
    app.click_tab("Codes");
    QS_CONTAINS(app.text("error"), "launch failure");
    app.choose("backend", "auto");
    QCOMPARE(app.window().error(), "");
    QCOMPARE(app.column("Chart table", "Code").size(), 255);
  }
};

QTEST_MAIN(BenchmarkPageTest)
#include "benchmark_page_test.moc"
