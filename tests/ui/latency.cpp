// A benchmark, not a test: how fast the window follows a change of format on a 4096x4096 tensor, a dragged
// control, and Cancel.
#include <fmt/core.h>

#include <QApplication>
#include <QCheckBox>
#include <QElapsedTimer>
#include <QLineEdit>
#include <QSlider>
#include <QTimer>
#include <algorithm>

#include "engine/core/machine.h"
#include "engine/formats/registry.h"
#include "tests/support/tensors.h"
#include "tests/ui/window_driver.h"
#include "ui/charts/chart.h"
#include "ui/charts/trade_off_chart.h"

using namespace quantscope;
using namespace quantscope::test;

namespace {

double milliseconds(const QElapsedTimer& clock) {
  return static_cast<double>(clock.nsecsElapsed()) / 1e6;
}

class PaintWatch final : public QObject {
 public:
  explicit PaintWatch(std::function<void()> painted) : painted_(std::move(painted)) {}

  bool eventFilter(QObject* /*watched*/, QEvent* event) override {
    if (event->type() == QEvent::Paint) QTimer::singleShot(0, this, painted_);
    return false;
  }

 private:
  std::function<void()> painted_;
};

void measure_changes(WindowDriver& app, const char* title) {
  static int fresh_block = 64;  // never one that has been cached
  ui::Chart& chart = app.find<ui::Chart>();
  std::vector<double> redraws;
  double longest_stall = 0;
  for (int change = 0; change < 12; ++change) {
    QElapsedTimer since_change;
    QElapsedTimer since_tick;
    const Series* before = chart.data().series.data();
    bool drawn = false;
    PaintWatch watch([&] {
      if (chart.data().series.data() == before || chart.data().series.empty() || std::exchange(drawn, true))
        return;
      redraws.push_back(milliseconds(since_change));
    });
    chart.installEventFilter(&watch);
    QEventLoop loop;
    QTimer tick;
    tick.setTimerType(Qt::PreciseTimer);
    tick.callOnTimeout([&] {
      longest_stall = std::max(longest_stall, milliseconds(since_tick));
      since_tick.start();
      if (drawn && app.window().is_settled()) loop.quit();
    });
    tick.start(1);
    since_tick.start();
    since_change.start();
    app.workspace().replace_format(
        0, parse_format(fmt::format("{}:block={}", change % 2 == 0 ? "nf4" : "int8", fresh_block += 2)));
    loop.exec();
  }
  std::sort(redraws.begin(), redraws.end());
  fmt::print("{:<11} redrawn in {:3.0f} ms (median), {:3.0f} ms (slowest); longest stall {:2.0f} ms\n", title,
             redraws[redraws.size() / 2], redraws.back(), longest_stall);
}

// Each frame is a move of the step's slider, and the painting that follows.
void measure_drag(WindowDriver& app, const char* title) {
  constexpr int kFrames = 100;
  auto& slider = app.find<QSlider>("Step");
  std::vector<double> frames;
  for (int frame = 0; frame < kFrames; ++frame) {
    bool drawn = false;
    PaintWatch watch([&] { drawn = true; });
    app.find<ui::Chart>("Gradient for the step").installEventFilter(&watch);
    QElapsedTimer clock;
    clock.start();
    slider.setValue(190 + frame);
    while (!drawn) QCoreApplication::processEvents();
    frames.push_back(milliseconds(clock));
  }
  std::sort(frames.begin(), frames.end());
  fmt::print("Curves, {}: a frame in {:.0f} ms (median), {:.0f} ms (slowest)\n", title, frames[kFrames / 2],
             frames.back());
}

void measure_curves(WindowDriver& app) {
  app.click_tab("Gradients");
  measure_drag(app, "as they open");
  for (QCheckBox* box : app.find<QWidget>("gradients").findChildren<QCheckBox*>()) box->setChecked(true);
  app.settle();
  measure_drag(app, "all estimators and overlays");
  app.type(app.find<QLineEdit>("Bits"), "8");
  measure_drag(app, "the same at 8 bits");
  app.click_tab("Model");
}

// From a move of the budget's slider until the new plan is painted.
void measure_replanning(const QString& path) {
  constexpr int kMoves = 100;
  std::vector<NamedTensor> tensors;
  for (int i = 0; i < 1000; ++i) {
    const qint64 rows = 4 + i % 25 * 3;
    Floats values = gaussian(rows * 256, i);
    for (float& value : values) value *= static_cast<float>(1 + i * 37 % 101);
    tensors.push_back({QString("layer.%1.role_%2.weight").arg(i / 25).arg(i % 25), {rows, 256}, values});
  }
  WindowDriver app(write_file(path, safetensors(tensors)));
  app.click_tab("Plan");
  auto& chart = app.find<ui::TradeOffChart>();
  std::vector<double> moves;
  for (int move = 0; move < kMoves; ++move) {
    const TradeOff* before = chart.data().points.data();
    bool drawn = false;
    PaintWatch watch([&] { drawn = chart.data().points.data() != before; });
    chart.installEventFilter(&watch);
    QElapsedTimer clock;
    clock.start();
    app.find<QSlider>("Bits").setValue(30 + 3 * move);
    while (!drawn) QCoreApplication::processEvents();
    moves.push_back(milliseconds(clock));
  }
  std::sort(moves.begin(), moves.end());
  fmt::print("Plan, 1,000 tensors: replanned in {:.0f} ms (median), {:.0f} ms (slowest)\n", moves[kMoves / 2],
             moves.back());
}

// Returns the longest time for which the window does not answer, from the action until its work has ended.
double stall_of(WindowDriver& app, const std::function<void()>& action) {
  double longest = 0;
  QElapsedTimer since_tick;
  QTimer tick;
  tick.setTimerType(Qt::PreciseTimer);
  QEventLoop loop;
  tick.callOnTimeout([&, quiet = 0]() mutable {
    longest = std::max(longest, milliseconds(since_tick));
    since_tick.start();
    quiet = app.window().is_settled() ? quiet + 1 : 0;
    if (quiet > 20) loop.quit();
  });
  tick.start(1);
  since_tick.start();
  action();
  loop.exec();
  return longest;
}

void measure_first_visits(WindowDriver& app) {
  for (const QString& page : app.window().page_names()) {
    fmt::print("{:<11} first shown with a longest stall of {:2.0f} ms\n", page.toStdString(),
               stall_of(app, [&] { app.window().show_page(page); }));
  }
  app.click_tab("Tensor");
  fmt::print("The preview of a map opened with a longest stall of {:.0f} ms\n",
             stall_of(app, [&] { app.find<ui::Plot>("Heat map").actions()[1]->trigger(); }));
  app.click("Cancel");
}

}  // namespace

int main(int argc, char** argv) try {
  const QApplication application(argc, argv);
  const QTemporaryDir folder;
  measure_replanning(folder.filePath("model"));
  WindowDriver app(
      write_file(folder.filePath("w"), safetensors({{"w", {4096, 4096}, gaussian(4096UL * 4096)}})));
  fmt::print("{}; {}\n", processor_name(), app.text("summary").section(" · ", -1).toStdString());
  measure_curves(app);
  measure_changes(app, "Model");
  app.click_tab("Tensor");
  for (const char* view : {"Values", "Errors", "Rows", "Columns", "Codes", "Block size", "Clipping"}) {
    app.click_tab(view);
    measure_changes(app, view);
  }
  measure_first_visits(app);
  app.workspace().open("random:student:1000000x100000");
  QTest::qWait(2000);
  QElapsedTimer since_cancel;
  since_cancel.start();
  app.click("Cancel");
  fmt::print("Cancel ended all work in {:.0f} ms\n", milliseconds(since_cancel));
} catch (const std::exception& failure) {
  std::fputs(failure.what(), stderr);
  return 1;
}
