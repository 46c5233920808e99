#pragma once

#include "engine/training/training_log.h"
#include "engine/workspace/saved_run.h"
#include "ui/charts/chart_data.h"
#include "ui/pages/tabbed_page.h"

namespace quantscope::ui {

class NumberControl;

// A view whose work is long: it runs when it is first shown, and after that only when it is asked to.
class RunView : public View {
  Q_OBJECT

 public:
  RunView(const QString& name, std::string command, JobRunner& jobs);
  [[nodiscard]] bool has_runs() const override { return true; }
  void show_run(const SavedResult* result) override;

  void settings_changed() override;

 protected:
  using Work = std::function<Delivery(const JobContext&)>;
  struct Request {
    CommandArguments command;
    Work work;
    std::shared_ptr<const TensorSource> source;  // if it reads one
  };

  // From the settings as they are. Throws when one of them is wrong.
  virtual Request request() = 0;
  // Null clears the view.
  virtual void draw_saved(const SavedRun* run, const CommandArguments& command) = 0;
  NumberControl* add_setting(NumberControl* control);
  void add_run_button();
  void run();
  void refresh() override { run(); }

 private:
  JobSlot slot_;
  Banner* outdated_;
  Request running_;
};

// The mean as a line, within a band from the lowest seed to the highest.
Series spread_series(const QString& name, std::optional<std::size_t> colour,
                     const std::vector<Spread>& spreads, double factor = 1);

// Rings the end of the series if one of its runs diverged.
template <class Run>
void mark_divergence(ChartData& chart, const Series& series, const std::vector<const Run*>& runs) {
  const std::optional<Count> step = first_divergence(runs);
  if (!step || series.points.empty()) return;
  const auto after = std::ranges::upper_bound(series.points, static_cast<double>(*step), {}, &QPointF::x);
  chart.annotations.push_back(
      {after == series.points.begin() ? *after : after[-1],
       chart.annotations.empty() ? QString("%1 diverged at %2").arg(series.name).arg(*step) : ""});
}

}  // namespace quantscope::ui
