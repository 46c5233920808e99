#pragma once

#include "engine/analyses/benchmark/benchmark_report.h"
#include "ui/pages/page.h"

class QPushButton;
class QTabBar;

namespace quantscope::ui {

class BenchmarkControls;
class Chart;

// How fast is this machine, and was it faster before?
class BenchmarkPage : public Page {
  Q_OBJECT

 public:
  explicit BenchmarkPage(Services& services);

  [[nodiscard]] TablePanel& main_table() const override { return *table_; }
  [[nodiscard]] bool has_runs() const override { return true; }
  void show_run(const SavedResult* result) override;

 protected:
  // The first time that the page is seen: looks for a GPU, then runs.
  void refresh() override;
  void retry() override { run(); }
  // A run that nobody asked for must not keep the other pages waiting.
  void hideEvent(QHideEvent* event) override;

 private:
  QWidget* make_table_heading();
  void run();

  void load_baseline(const std::string& path);
  void show_rows();

  Services& services_;
  JobSlot run_slot_;
  JobSlot baseline_slot_;
  BenchmarkControls* controls_;
  QTabBar* kernels_;
  Chart* by_size_;
  Chart* by_threads_;
  QLabel* scaling_title_;
  QPushButton* forget_;
  TablePanel* table_;
  QLabel* notes_;
  BenchmarkRows rows_;
  CommandArguments command_;
  bool is_complete_ = false;
  bool is_unasked_ = false;  // whether the first run is still under way
  std::optional<Baseline> baseline_;
  std::string baseline_path_;
};

}  // namespace quantscope::ui
