#include "ui/pages/benchmark/benchmark_page.h"

#include <QHideEvent>
#include <QSplitter>
#include <QTabBar>

#include "engine/analyses/benchmark/workloads.h"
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
      table_(new TablePanel(services, make_table_heading(), "Benchmark table")),
      gpu_(make_paragraph("muted")) {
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
  gpu_->setObjectName("gpu");
  gpu_->hide();
  body()->addWidget(gpu_);

  bound().add(
      field(options_.baseline), [this] { return baseline_path_.empty() ? Words() : Words{baseline_path_}; },
      [this](const Words& paths) { load_baseline(baseline_path_ = last_of(paths)); });
  bound().add("chart", kernels_, kernel_names());
  connect(controls_, &BenchmarkControls::run_requested, this, &BenchmarkPage::run);
  connect(kernels_, &QTabBar::currentChanged, this, &BenchmarkPage::show_charts);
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
                 [this](const std::string& path) { load_baseline(path); });
  });
  connect(forget_, &QPushButton::clicked, this, [this] { load_baseline({}); });
  return heading;
}

void BenchmarkPage::refresh() {
  is_unasked_ = true;
  const auto look_for_gpu = [this](const JobContext&) -> Delivery {
    return [this, state = backends().gpu_state()] {
      gpu_->setText(qt_text(state.usable != nullptr ? "This machine's GPU is " + state.usable->device() + "."
                                                    : "CUDA is unavailable: " + state.problem + "."));
      gpu_->show();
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
  if (!result()) {
    show_charts();
    return table_->clear();
  }
  is_unasked_ = is_unasked_ && result()->is_partial;
  set_result(std::make_shared<const Result>(compared_benchmark(
      *result(), baseline_, baseline_path_, services().workspace.shared_inputs().colours)));
  const QSignalBlocker quiet(kernels_);
  for (int tab = kernels_->count() - 1; tab >= 0 && !result()->is_partial; --tab) {
    if (!figure_of(kernels_->currentIndex(), "-by-size").has_data() && figure_of(tab, "-by-size").has_data())
      kernels_->setCurrentIndex(tab);
  }
  show_charts();
  table_->show_table(*result());
}

const Figure& BenchmarkPage::figure_of(int tab, const char* suffix) const {
  return result()->figure(kernel_names()[static_cast<std::size_t>(tab)] + suffix);
}

void BenchmarkPage::show_charts() {
  if (!result()) {
    for (Chart* chart : {by_size_, by_threads_}) chart->show_data({.placeholder = " "});
    return;
  }
  by_size_->show_figure(figure_of(kernels_->currentIndex(), "-by-size"));
  by_threads_->show_figure(figure_of(kernels_->currentIndex(), "-by-threads"));
  scaling_title_->setText(qt_text(figure_of(0, "-by-threads").title));
}

}  // namespace quantscope::ui
