#include "ui/pages/tensor/tensor_chart_panel.h"

#include <fmt/core.h>

#include <QCheckBox>
#include <QTabBar>

#include "engine/analyses/tensor/tensor_figures.h"
#include "ui/charts/chart.h"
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
    {"rows", "Rows", "The size of each output channel's values and of its error", false},
    {"columns", "Columns", "The size of each input channel's values and of its error", false},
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
  table_->colour_rows_by(
      [this](std::size_t) { return services_.workspace.colour_of(services_.workspace.current_candidate()); });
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

void TensorChartPanel::bind(Bindings& bindings, const OptionField& view_field) {
  Words views(kTabs.size());
  std::ranges::transform(kTabs, views.begin(), &ViewTab::view);
  // The largest values are always in sight.
  bindings.add("chart", tabs_, views).implied = [views,
                                                 &name = view_field.name](const PageSettings& settings) {
    const bool has_tab = settings.contains(name) && settings.at(name) != Words{"largest"};
    return has_tab ? settings.at(name) : Words{views.front()};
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
    const bool exists = has_view(results_->tensor->candidate(), kTabs[static_cast<std::size_t>(i)].view);
    if (!exists && i == tabs_->currentIndex()) tabs_->setCurrentIndex(0);
    tabs_->setTabEnabled(i, exists);
  }
  // The output channels of such a matrix are the columns of its map.
  const bool is_transposed = results_ && results_->tensor->is_transposed();
  tabs_->setTabText(2, is_transposed ? "Outputs" : kTabs[2].title);
  tabs_->setTabText(3, is_transposed ? "Inputs" : kTabs[3].title);
  show_view();
}

void TensorChartPanel::show_view() {
  const ViewTab& tab = kTabs[static_cast<std::size_t>(tabs_->currentIndex())];
  log_counts_->setVisible(tab.has_counts);
  table_title_->setText(tabs_->tabText(tabs_->currentIndex()));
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
  if (!shown_ || (view() != "histogram" && view() != "errors")) return;
  if (chart_->is_zoomed()) {
    request(chart_->view().x);
  } else {
    slot_.clear();
    accept(results_->views[view()], std::nullopt);
  }
}

void TensorChartPanel::request(std::optional<Span> range) {
  const auto show = [this, range](const SharedResult& result, const QString& summary) {
    results_->summary = summary;
    accept(result, range);
  };
  slot_.run({command_job(services_.workspace, results_->call_for(view(), range), show),
             [this](const JobFailure& failure) {
               if (!shown_) clear(" ");
               Q_EMIT failed(failure);
             }});
}

void TensorChartPanel::accept(SharedResult result, std::optional<Span> range) {
  patience_.stop();
  if (!range) {
    results_->views[view()] = result;
    shown_.reset();
    chart_->reset_view();
  }
  shown_ = std::move(result);
  redraw();
  table_->show_table(*shown_);
  if (const std::optional<Span> zoom = std::exchange(kept_zoom_, std::nullopt)) chart_->zoom_to({*zoom, {}});
  Q_EMIT drawn();
}

void TensorChartPanel::redraw() {
  if (!shown_) return;
  Figure figure = shown_->figures.front();
  if (view() == "histogram" && results_->largest() != nullptr)
    mark_largest(figure, results_->largest()->tables.front().table);
  auto& plot = std::get<XyPlot>(figure.plot);
  // A zoomed histogram keeps the whole one's axis, so that the view can go home.
  plot.x_range = std::get<XyPlot>(results_->views[view()]->figures.front().plot).x_range;
  if (!log_counts_->isHidden() && log_counts_->isChecked()) plot.y.scale = PlotAxis::Scale::log10;
  chart_->show_figure(figure, true);
}

void TensorChartPanel::clear(const std::string& placeholder) {
  patience_.stop();
  chart_->show_data({.placeholder = placeholder});
  table_->clear();
}

}  // namespace quantscope::ui
