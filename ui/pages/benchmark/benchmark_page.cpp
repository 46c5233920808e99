#include "ui/pages/benchmark/benchmark_page.h"

#include <QElapsedTimer>
#include <QHideEvent>
#include <QSplitter>
#include <QTabBar>
#include <QThread>

#include "engine/backends/cpu/cpu_backend.h"
#include "engine/core/error.h"
#include "engine/core/machine.h"
#include "engine/devices/backend_choice.h"
#include "engine/workspace/saved_run.h"
#include "ui/charts/chart.h"
#include "ui/models/qt_text.h"
#include "ui/pages/benchmark/benchmark_controls.h"
#include "ui/pages/benchmark/benchmark_figures.h"
#include "ui/state/result_text.h"
#include "ui/widgets/file_dialogs.h"
#include "ui/widgets/table_panel.h"

namespace quantscope::ui {
namespace {

constexpr const char* kTrafficNote =
    " GB/s counts the bytes read and written in every pass that a format needs.";

}  // namespace

BenchmarkPage::BenchmarkPage(Services& services)
    : Page("benchmark", "bench"),
      services_(services),
      run_slot_(services.jobs),
      baseline_slot_(services.jobs),
      controls_(new BenchmarkControls(services.workspace)),
      kernels_(make_tabs("Kernel of the charts")),
      by_size_(new Chart(services.exporter, "Throughput by size")),
      by_threads_(new Chart(services.exporter, "Throughput by threads")),
      scaling_title_(make_label("Scaling with threads", "title")),
      forget_(make_button("Stop comparing", "quiet")),
      table_(new TablePanel(services, make_table_heading(), "Benchmark table")),
      notes_(make_paragraph("muted")) {
  for (const std::string& kernel : kernel_names()) kernels_->addTab(qt_text(kernel));
  kernels_->setCurrentIndex(static_cast<int>(Kernel::analyze));
  notes_->setObjectName("notes");
  body()->addWidget(controls_);
  QSplitter* figures = make_splitter(
      Qt::Horizontal, {{make_card(kernels_, by_size_->make_menu_button(), by_size_), 60},
                       {make_card(scaling_title_, by_threads_->make_menu_button(), by_threads_), 40}});
  body()->addWidget(make_splitter(Qt::Vertical, {{figures, 56}, {table_, 44}}), 1);
  body()->addWidget(notes_);
  controls_->bind(bound());
  bound().add(
      "--baseline", [this] { return baseline_path_.empty() ? Words() : Words{baseline_path_}; },
      [this](const Words& paths) {
        baseline_path_ = last_of(paths);
        load_baseline(baseline_path_);
      });
  bound().add("chart", kernels_, kernel_names()).reported();

  connect(controls_, &BenchmarkControls::run_requested, this, &BenchmarkPage::run);
  connect(kernels_, &QTabBar::currentChanged, this, &BenchmarkPage::show_rows);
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
  run_slot_.run({[this](const JobContext&) -> Delivery {
                   const auto [gpu, problem] = backends().gpu_state();
                   const std::string machine =
                       processor_name() + ", " + widest_vector_target() + ". " +
                       (gpu != nullptr ? gpu->device() : "CUDA is unavailable: " + problem) + ".";
                   return [this, machine, has_gpu = gpu != nullptr] {
                     notes_->setText(qt_text(machine) + kTrafficNote);
                     if (has_gpu) controls_->offer_gpu();
                     run();
                     is_unasked_ = true;
                   };
                 },
                 [this](const JobFailure& failure) { set_failure(failure); }});
}

void BenchmarkPage::hideEvent(QHideEvent* event) {
  if (event->spontaneous() || !std::exchange(is_unasked_, false)) return;
  run_slot_.clear();
  invalidate();
}

void BenchmarkPage::run() {
  is_unasked_ = false;
  set_failure(std::nullopt);
  const auto work = [this](const BenchmarkOptions& options, const JobContext& job) -> Delivery {
    QElapsedTimer clock;
    clock.start();
    const auto delivery = [&](const BenchmarkRows& rows, bool is_complete) -> Delivery {
      return [=, this, command = bench_arguments(options),
              seconds = static_cast<double>(clock.elapsed()) / 1e3] {
        rows_ = rows;
        command_ = command;
        is_complete_ = is_complete;
        is_unasked_ = is_unasked_ && !is_complete;
        set_summary(qt_text(counted(rows.size(), "timing")) + QString(" · %1 s").arg(seconds, 0, 'f', 1));
        show_rows();
        if (is_complete) Q_EMIT run_finished(std::make_shared<const SavedRun>(SavedRun{rows}));
      };
    };
    // Drawing takes a core, so the window is given time for it between two timings.
    const auto on_row = [&, next = qint64{500}](const BenchmarkRows& so_far) mutable {
      if (clock.elapsed() < next) return;
      job.deliver(delivery(so_far, false));
      QThread::msleep(60);
      next = clock.elapsed() + 700;
    };
    return delivery(run_benchmark(options, job.control, on_row), true);
  };
  try {
    run_slot_.run({std::bind_front(work, controls_->options()),
                   [this](const JobFailure& failure) { set_failure(failure); }, true});
    if (rows_.empty()) finding()->setText("Measuring, as soon as nothing else is running…");
  } catch (const Error& failure) {
    set_failure(JobFailure{qt_text(failure.what()), JobFailure::Kind::lasting});
  }
}

void BenchmarkPage::show_run(const SavedResult* result) {
  run_slot_.clear();
  is_unasked_ = false;
  is_complete_ = result != nullptr;
  set_failure(std::nullopt);
  rows_ = is_complete_ ? std::get<BenchmarkRows>(result->run->data) : BenchmarkRows();
  if (result == nullptr) {
    finding()->clear();
    invalidate();
    return show_rows();
  }
  cancel_refresh();
  command_ = result->tables.front().command;
  bindings().apply(options_of(command_));
  if (const auto option = std::ranges::find(command_, "--baseline"); command_.end() - option > 1)
    command_.erase(option, option + 2);
  set_summary("A saved run · " + origin_of(*result));
  notes_->setText(name_text(rows_[0].processor + ", " + rows_[0].vector_width + ".") + kTrafficNote);
  show_rows();
}

void BenchmarkPage::load_baseline(const std::string& path) {
  if (path.empty()) {
    baseline_slot_.clear();
    baseline_.reset();
    baseline_path_.clear();
    return show_rows();
  }
  baseline_slot_.run({[this, path](const JobContext&) -> Delivery {
                        return [this, path, loaded = read_baseline(path)] {
                          baseline_ = loaded;
                          baseline_path_ = path;
                          set_failure(std::nullopt);
                          show_rows();
                        };
                      },
                      [this](const JobFailure& failure) { set_failure(failure); }});
}

void BenchmarkPage::show_rows() {
  forget_->setVisible(!baseline_path_.empty());
  if (rows_.empty()) {
    for (Chart* chart : {by_size_, by_threads_}) chart->show_data({.placeholder = " "});
    return table_->show_table({});
  }
  const auto is_shown = [this](const BenchmarkRow& row) {
    return qt_text(row.work.kernel) == kernels_->tabText(kernels_->currentIndex());
  };
  for (int tab = kernels_->count() - 1; tab >= 0; --tab) {
    const auto is_tab = [&](const BenchmarkRow& row) {
      return qt_text(row.work.kernel) == kernels_->tabText(tab);
    };
    if (is_complete_ && std::ranges::none_of(rows_, is_shown) && std::ranges::any_of(rows_, is_tab))
      kernels_->setCurrentIndex(tab);
  }
  const std::string kernel = kernels_->tabText(kernels_->currentIndex()).toStdString();
  finding()->setText((is_complete_ ? "" : "So far: ") + qt_text(benchmark_finding(rows_, baseline_)));
  scaling_title_->setText("By threads, at " + values_text(rows_.back().work.elements));
  const QString caption = qt_text(kernel + " · " + rows_[0].processor + ", " + rows_[0].vector_width +
                                  (rows_[0].gpu.empty() ? "" : " · " + rows_[0].gpu));
  by_size_->set_caption(caption, qt_text(kernel) + "-by-size");
  by_threads_->set_caption(caption, qt_text(kernel) + "-by-threads");
  by_size_->show_data(benchmark_chart(rows_, baseline_, kernel, BenchmarkAxis::size, services_.workspace));
  by_threads_->show_data(
      benchmark_chart(rows_, baseline_, kernel, BenchmarkAxis::threads, services_.workspace));
  TablePanel::Content content{.table = benchmark_table(rows_, baseline_),
                              .file_stem = "benchmark",
                              .command = command_,
                              .is_partial = !is_complete_};
  if (baseline_) {
    add_option(content.command, "--baseline", baseline_path_);
    content.inputs = {baseline_path_};
  }
  table_->show_table(std::move(content));
}

}  // namespace quantscope::ui
