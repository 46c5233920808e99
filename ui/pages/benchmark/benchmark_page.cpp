#include "ui/pages/benchmark/benchmark_page.h"

#include <QHideEvent>
#include <QSplitter>
#include <QTabBar>

#include "engine/analyses/benchmark/workloads.h"
#include "engine/core/machine.h"
#include "ui/charts/chart.h"
#include "ui/pages/benchmark/benchmark_controls.h"
#include "ui/widgets/file_dialogs.h"

namespace quantscope::ui {

BenchmarkPage::BenchmarkPage(Services& services)
    : RunView("benchmark", BenchmarkOptions::kCommand, services),
      baseline_slot_(services.jobs),
      kernels_(make_tabs("Kernel of the charts")),
      by_size_(new Chart(services.exporter, "Throughput by size")),
      by_threads_(new Chart(services.exporter, "Throughput by threads")),
      scaling_title_(make_label("Scaling with threads", "title")),
      forget_(make_button("Stop comparing", "quiet")),
      table_(new TablePanel(services, make_table_heading(), "Benchmark table")) {
  bound().describe(options_.fields());
  controls_ = new BenchmarkControls(services.workspace, bound(), options_);
  for (const std::string& kernel : kernel_names()) kernels_->addTab(qt_text(kernel));
  kernels_->setCurrentIndex(static_cast<int>(Kernel::analyze));
  body()->addWidget(controls_);
  QSplitter* figures = make_splitter(
      Qt::Horizontal, {{make_card(kernels_, by_size_->make_menu_button(), by_size_), 60},
                       {make_card(scaling_title_, by_threads_->make_menu_button(), by_threads_), 40}});
  body()->addWidget(make_splitter(Qt::Vertical, {{figures, 56}, {table_, 44}}), 1);
  add_notes("muted");

  bound().add(
      field(options_.baseline), [this] { return baseline_path_.empty() ? Words() : Words{baseline_path_}; },
      [this](const Words& paths) { load_baseline(baseline_path_ = last_of(paths)); });
  bound().add("chart", kernels_, kernel_names());
  connect(controls_, &BenchmarkControls::run_requested, this, &BenchmarkPage::run);
  connect(kernels_, &QTabBar::currentChanged, this, [this] { draw(false); });
}

QWidget* BenchmarkPage::make_table_heading() {
  auto* heading = new QWidget;
  auto* row = new QHBoxLayout(heading);
  row->setContentsMargins(0, 0, 0, 0);
  QPushButton* load = make_button("Compare with a report…", "quiet");
  row->addWidget(make_label("Timings", "title"));
  row->addWidget(load);
  row->addWidget(forget_);
  forget_->hide();
  connect(load, &QPushButton::clicked, this, [this] {
    ask_for_file(this, "Compare with an earlier report",
                 [this](const QString& path) { load_baseline(path.toStdString()); });
  });
  connect(forget_, &QPushButton::clicked, this, [this] { load_baseline({}); });
  return heading;
}

void BenchmarkPage::refresh() {
  is_unasked_ = true;
  const auto look_for_gpu = [this](const JobContext&) -> Delivery {
    return [this, state = backends().gpu_state()] {
      gpu_text_ =
          (state.usable != nullptr ? state.usable->device() : "CUDA is unavailable: " + state.problem) + ".";
      if (state.usable != nullptr) controls_->offer_gpu();
      run();
      is_unasked_ = true;
    };
  };
  slot().run({look_for_gpu, [this](const JobFailure& failure) { set_failure(failure); }});
}

void BenchmarkPage::hideEvent(QHideEvent* event) {
  if (event->spontaneous() || !std::exchange(is_unasked_, false)) return;
  slot().clear();
  invalidate();
}

RunView::Request BenchmarkPage::request() {
  is_unasked_ = false;
  bound().read_options();
  BenchmarkOptions asked = options_;
  asked.baseline.reset();  // draw() compares, so that the baseline can change without a new run.
  for (const Words* list :
       {&asked.kernels, &asked.formats, &asked.estimators, &asked.optimizers, &asked.backends}) {
    if (list->empty() || asked.threads.empty())
      throw Error("choose at least one kernel, format, estimator, optimizer, backend and thread count");
  }
  if (!result()) finding()->setText("Measuring, as soon as nothing else is running…");
  // Drawing takes a core, so the window is given time for it between two timings.
  return {.command = invocation_of(asked),
          .call = std::bind_front(run_bench, asked),
          .pace = {500, 700, 60},
          .runs_alone = true};
}

void BenchmarkPage::load_baseline(const std::string& path) {
  const auto use = [this, path](const std::optional<Baseline>& loaded) {
    baseline_ = loaded;
    baseline_path_ = path;
    set_failure(std::nullopt);
    draw(false);
  };
  baseline_slot_.clear();
  if (path.empty()) return use(std::nullopt);
  baseline_slot_.run(
      {[=](const JobContext&) -> Delivery { return std::bind_front(use, read_baseline(path)); },
       [this](const JobFailure& failure) { set_failure(failure); }});
}

void BenchmarkPage::draw(bool /*is_new_run*/) {
  forget_->setVisible(!baseline_path_.empty());
  const BenchmarkRows rows = result() ? benchmark_rows(result()->tables.front().table) : BenchmarkRows();
  if (rows.empty()) {
    for (Chart* chart : {by_size_, by_threads_}) chart->show_data({.placeholder = " "});
    return table_->clear();
  }
  const bool is_partial = result()->is_partial;
  is_unasked_ = is_unasked_ && is_partial;
  const Invocation command = with_argument(result()->tables.front().command, field(options_.baseline).name,
                                           baseline_ ? baseline_path_ : "");
  const auto compared = std::make_shared<Result>(
      benchmark_result(rows, command, baseline_, services().workspace.shared_inputs().colours));
  compared->is_partial = is_partial;
  if (is_partial) compared->finding.insert(0, "So far: ");
  if (baseline_) compared->inputs = {baseline_path_};
  compared->notes = {rows[0].processor + ", " + rows[0].vector_width + "."};
  if (rows[0].processor == processor_name() && !gpu_text_.empty()) compared->notes.emplace_back(gpu_text_);
  compared->notes.emplace_back("GB/s counts the bytes read and written in every pass that a format needs.");
  set_result(compared);

  const auto figure_of = [&](int tab, const char* axis) -> const Figure& {
    return compared->figure(kernel_names()[static_cast<std::size_t>(tab)] + axis);
  };
  const QSignalBlocker quiet(kernels_);
  for (int tab = kernels_->count() - 1; tab >= 0 && !is_partial; --tab) {
    if (!figure_of(kernels_->currentIndex(), "-by-size").has_data() && figure_of(tab, "-by-size").has_data())
      kernels_->setCurrentIndex(tab);
  }
  by_size_->show_figure(figure_of(kernels_->currentIndex(), "-by-size"));
  by_threads_->show_figure(figure_of(kernels_->currentIndex(), "-by-threads"));
  scaling_title_->setText(qt_text(figure_of(0, "-by-threads").title));
  table_->show_table(*compared);
}

}  // namespace quantscope::ui
