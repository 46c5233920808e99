#pragma once

#include "engine/analyses/benchmark/bench_command.h"
#include "ui/pages/run_view.h"
#include "ui/widgets/table_panel.h"

class QTabBar;

namespace quantscope::ui {

class BenchmarkControls;
class Chart;
class PathButton;

// Times the kernels on this machine, and compares the timings with saved reports.
class BenchmarkPage : public RunView {
  Q_OBJECT

 public:
  explicit BenchmarkPage(Services& services);

  [[nodiscard]] TablePanel* main_table() const override { return table_; }
  // The controls cannot show every list of sizes, so a difference from them does not outdate a run.
  void settings_changed() override {}

 protected:
  Request request() override;
  void draw(bool is_new_run) override;
  // When the page is first seen, it looks for a GPU and then runs.
  void refresh() override;
  void retry() override { run(); }
  // A run that nobody asked for must not keep the other pages waiting.
  void hideEvent(QHideEvent* event) override;

 private:
  void load_others();
  // Shows the figures of the kernel whose tab is chosen.
  void show_charts();
  [[nodiscard]] const Figure& figure_of(int tab, const char* suffix) const;

  JobSlot others_slot_;
  BenchmarkOptions options_;
  BenchmarkControls* controls_ = nullptr;
  QTabBar* kernels_;
  Chart* by_size_;
  Chart* by_threads_;
  QLabel* scaling_title_;
  PathButton* baseline_;
  PathButton* overlays_;
  TablePanel* table_;
  QLabel* gpu_;              // What this machine has for a GPU, once that is known.
  bool is_unasked_ = false;  // Whether the first run is still under way.
  OtherBenchmarks others_;
};

}  // namespace quantscope::ui
