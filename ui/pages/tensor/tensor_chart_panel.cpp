#include "ui/pages/tensor/tensor_chart_panel.h"

#include <fmt/core.h>

#include <QCheckBox>
#include <QTabBar>

#include "ui/charts/chart.h"
#include "ui/pages/tensor/tensor_figures.h"
#include "ui/state/engine_call.h"
#include "ui/widgets/table_panel.h"

namespace quantscope::ui {
namespace {

struct ViewTab {
  const char* view;
  const char* title;
  const char* help;
  bool has_counts;
};

constexpr auto kTabs = std::to_array<ViewTab>({
    {"histogram", "Values", "The histogram of values, under the format's levels. Zoom in for finer bins.",
     true},
    {"errors", "Errors", "The histogram of restored minus original values", true},
    {"rows", "Rows", "The size of each row's values and of its error", false},
    {"columns", "Columns", "The size of each column's values and of its error", false},
    {"codes", "Codes", "How many values take each code", true},
    {"blocks", "Block size", "SQNR and size if the format had other blocks", false},
    {"clipping", "Clipping", "SQNR if values were clamped before they are quantized", false},
});

}  // namespace

TensorChartPanel::TensorChartPanel(Services& services)
    : services_(services),
      slot_(services.jobs),
      tabs_(make_tabs("Views")),
      log_counts_(new QCheckBox("Log")),
      chart_(new Chart(services.exporter, "Tensor chart")),
      table_title_(make_label({}, "title")),
      table_(new TablePanel(services, table_title_, "Chart table")) {
  tabs_->setObjectName("views");
  for (const ViewTab& tab : kTabs) tabs_->setTabToolTip(tabs_->addTab(tab.title), tab.help);
  log_counts_->setToolTip("Counts on a logarithmic axis, where a single outlier has a bar");
  header()->addWidget(tabs_, 1);
  header()->addWidget(log_counts_);
  header()->addWidget(chart_->make_menu_button());
  body()->addWidget(chart_);

  patience_.setSingleShot(true);
  patience_.callOnTimeout(this, [this] { clear("Measuring…"); });
  connect(tabs_, &QTabBar::currentChanged, this, [this] {
    kept_zoom_.reset();
    show_view();
  });
  connect(log_counts_, &QCheckBox::toggled, this, &TensorChartPanel::redraw);
  connect(chart_, &Chart::view_changed, this, &TensorChartPanel::follow_zoom);
}

void TensorChartPanel::bind(Bindings& bindings) {
  Words views(kTabs.size());
  std::ranges::transform(kTabs, views.begin(), &ViewTab::view);
  // The largest values are always in sight.
  bindings.add("chart", tabs_, views).reported().implied = [views](const PageSettings& settings) {
    const bool has_tab = settings.contains("--view") && settings.at("--view") != Words{"largest"};
    return has_tab ? settings.at("--view") : Words{views.front()};
  };
  bindings.add("log", log_counts_);
}

std::string TensorChartPanel::view() const {
  return kTabs[static_cast<std::size_t>(tabs_->currentIndex())].view;
}

void TensorChartPanel::show_tensor(std::shared_ptr<TensorResults> results) {
  const bool x_is_the_same = view() == "histogram" || view() == "rows" || view() == "columns";
  if (!x_is_the_same || !have_same_values(results_, results)) {
    kept_zoom_.reset();
  } else if (shown_ && chart_->is_zoomed()) {
    kept_zoom_ = chart_->view().x;
  }
  results_ = std::move(results);
  const QSignalBlocker blocker(tabs_);
  for (int i = 0; i < tabs_->count() && results_; ++i) {
    const bool exists = has_view(results_->tensor->format(), kTabs[static_cast<std::size_t>(i)].view);
    if (!exists && i == tabs_->currentIndex()) tabs_->setCurrentIndex(0);
    tabs_->setTabEnabled(i, exists);
  }
  show_view();
}

void TensorChartPanel::show_view() {
  const ViewTab& tab = kTabs[static_cast<std::size_t>(tabs_->currentIndex())];
  log_counts_->setVisible(tab.has_counts);
  table_title_->setText(tab.title);
  slot_.clear();
  shown_.reset();
  if (!results_) {
    clear(" ");
  } else if (results_->views.contains(view())) {
    accept(results_->views[view()], std::nullopt);
  } else {
    patience_.start(kPatienceMilliseconds);
    request(std::nullopt);
  }
}

// A histogram is counted again over what is visible.
void TensorChartPanel::follow_zoom() {
  if (!shown_ || !std::holds_alternative<Histogram>(shown_->data)) return;
  if (chart_->is_zoomed()) {
    request(Interval{chart_->view().x.low, chart_->view().x.high});
  } else {
    slot_.clear();
    accept(results_->views[view()], std::nullopt);
  }
}

void TensorChartPanel::request(std::optional<Interval> range) {
  const auto work = [this, tensor = results_->tensor, backend = results_->backend, view = view(),
                     range](const JobContext& job) -> Delivery {
    EngineCall call(backend, view_work(*tensor, view), job.control);
    auto result = std::make_shared<const ViewResult>(inspect(*tensor, view, range, call.execution()));
    return [this, result, range, summary = call.summary(tensor->view().size())] {
      results_->summary = summary;
      accept(result, range);
    };
  };
  slot_.run({work, [this](const JobFailure& failure) {
               if (!shown_) clear(" ");
               Q_EMIT failed(failure);
             }});
}

void TensorChartPanel::accept(std::shared_ptr<const ViewResult> result, std::optional<Interval> range) {
  patience_.stop();
  CommandArguments command = results_->command_for(view());
  if (range) {
    add_option(command, "--from", fmt::format("{}", range->low));
    add_option(command, "--to", fmt::format("{}", range->high));
  } else {
    results_->views[view()] = result;
    shown_.reset();
    chart_->reset_view();
  }
  shown_ = std::move(result);
  redraw();
  table_->show_table(
      {shown_->table, qt_text(view()), command, services_.workspace.colour_of(results_->tensor->format())});
  if (const std::optional<Span> zoom = std::exchange(kept_zoom_, std::nullopt)) chart_->zoom_to({*zoom, {}});
  Q_EMIT drawn();
}

void TensorChartPanel::redraw() {
  if (!shown_) return;
  const ChartStyle style{services_.workspace.colour_of(results_->tensor->format()), log_counts_->isChecked()};
  chart_->set_caption(results_->caption, qt_text(view()));
  chart_->show_data(tensor_chart(*results_, view(), shown_->data, style), true);
}

void TensorChartPanel::clear(const QString& placeholder) {
  patience_.stop();
  chart_->show_data({.placeholder = placeholder});
  table_->show_table({});
}

}  // namespace quantscope::ui
