#include "ui/pages/benchmark/benchmark_page.h"

#include <QHideEvent>
#include <QSplitter>
#include <QTabBar>

#include "engine/analyses/benchmark/workloads.h"
#include "ui/charts/chart.h"
#include "ui/pages/benchmark/benchmark_controls.h"
#include "ui/widgets/path_button.h"

namespace quantscope::ui {

BenchmarkPage::BenchmarkPage(Services& services)
    : RunView("timings", BenchmarkOptions::kCommand, services),
      others_slot_(services.jobs),
      kernels_(make_tabs("Kernel of the charts")),
      by_size_(new Chart(services.exporter, "Throughput by size")),
      by_threads_(new Chart(services.exporter, "Throughput by threads")),
      scaling_title_(make_label("Scaling with threads", "title")),
      table_(new TablePanel(services, make_label("Timings", "title"), "Benchmark table")),
      gpu_(make_paragraph("fine")) {
  bound().describe(options_.fields());
  controls_ = new BenchmarkControls(services.workspace, bound(), options_);
  for (const std::string& kernel : kernel_names()) kernels_->addTab(qt_text(kernel));
  kernels_->setCurrentIndex(static_cast<int>(Kernel::analyze));
  settings()->add(controls_);
  baseline_ = add_paths(*settings(), bound(), field(options_.baseline), "None");
  overlays_ = add_paths(*settings(), bound(), field(options_.overlays), "None");
  for (const PathButton* button : {baseline_, overlays_})
    connect(button, &PathButton::edited, this, &BenchmarkPage::load_others);
  QSplitter* figures = make_splitter(
      Qt::Horizontal, {{make_card(kernels_, by_size_->make_menu_button(), by_size_), 60},
                       {make_card(scaling_title_, by_threads_->make_menu_button(), by_threads_), 40}});
  body()->addWidget(make_splitter(Qt::Vertical, {{figures, 56}, {table_, 44}}), 1);
  add_warning({});
  add_notes();
  gpu_->setObjectName("gpu");
  settings()->add(gpu_)->hide();

  bound().add("chart", kernels_, kernel_names());
  connect(controls_, &BenchmarkControls::run_requested, this, &BenchmarkPage::run);
  connect(kernels_, &QTabBar::currentChanged, this, &BenchmarkPage::show_charts);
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
  // draw() compares, so that the other reports can change without a new run.
  asked.baseline.reset();
  asked.overlays.clear();
  for (const Words* list : {&asked.kernels, &asked.formats, &asked.estimators, &asked.optimizers,
                            &asked.packings, &asked.backends}) {
    if (list->empty() || asked.threads.empty())
      throw Error(
          "choose at least one kernel, format, estimator, optimizer, packing, backend and thread count");
  }
  if (!result()) finding()->setText("Measuring, as soon as nothing else is running…");
  // Drawing takes a core, so the window is given time for it between two timings.
  return {.command = invocation_of(asked),
          .call = std::bind_front(run_bench, asked),
          .pace = {500, 700, 60},
          .runs_alone = true};
}

void BenchmarkPage::load_others() {
  const auto use = [this](const OtherBenchmarks& loaded) {
    others_ = loaded;
    set_failure(std::nullopt);
    draw(false);
  };
  std::optional<std::filesystem::path> baseline;
  if (!baseline_->paths().empty()) baseline = baseline_->paths().front();
  const Paths overlays(overlays_->paths().begin(), overlays_->paths().end());
  others_slot_.clear();
  if (!baseline && overlays.empty()) return use({});
  others_slot_.run({[=](const JobContext&) -> Delivery {
                      return std::bind_front(use, read_benchmarks(baseline, overlays));
                    },
                    [this](const JobFailure& failure) { set_failure(failure); }});
}

void BenchmarkPage::draw(bool /*is_new_run*/) {
  if (!result()) {
    show_charts();
    return table_->clear();
  }
  is_unasked_ = is_unasked_ && result()->is_partial;
  set_result(std::make_shared<const Result>(
      compared_benchmark(*result(), others_, services().workspace.shared_inputs().colours)));
  const QSignalBlocker quiet(kernels_);
  for (int tab = kernels_->count() - 1; tab >= 0 && !result()->is_partial; --tab) {
    if (!figure_of(kernels_->currentIndex(), "-by-size").has_data() && figure_of(tab, "-by-size").has_data())
      kernels_->setCurrentIndex(tab);
  }
  for (int tab = 0; tab < kernels_->count() && !result()->is_partial; ++tab)
    kernels_->setTabVisible(tab, figure_of(tab, "-by-size").has_data());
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
  scaling_title_->setText(qt_text(figure_of(kernels_->currentIndex(), "-by-threads").title));
}

}  // namespace quantscope::ui
