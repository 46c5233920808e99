#include "ui/pages/tensor/tensor_heat_panel.h"

#include <QTabBar>
#include <algorithm>
#include <cmath>

#include "engine/analyses/tensor/tensor_figures.h"
#include "ui/charts/heat_map_view.h"
#include "ui/state/engine_call.h"

namespace quantscope::ui {
namespace {

// A cell is never smaller, so that a single outlier can be seen.
constexpr double kCellPixels = 2;

Range covered(Span span, Count extent) {
  const Count first = std::min(static_cast<Count>(std::max(span.low + 0.5, 0.0)), extent - 1);
  return {first, std::clamp(static_cast<Count>(std::ceil(span.high + 0.5)), first + 1, extent)};
}

bool serves(const std::shared_ptr<const TensorMap>& map, const Region& region, Count height, Count width) {
  return map && map->region == region && map->cell_height == math::divide_up(region.rows.size(), height) &&
         map->cell_width == math::divide_up(region.columns.size(), width);
}

}  // namespace

TensorHeatPanel::TensorHeatPanel(Services& services)
    : slot_(services.jobs), tabs_(make_tabs("Maps")), view_(new HeatMapView(services.exporter, "Heat map")) {
  tabs_->setObjectName("maps");
  tabs_->setToolTip("Each cell shows the largest magnitude under it, and the ring marks the largest of all.");
  tabs_->addTab("Value map");
  tabs_->addTab("Error map");
  header()->addWidget(tabs_, 1);
  header()->addWidget(view_->make_menu_button());
  body()->addWidget(view_);

  patience_.setSingleShot(true);
  patience_.callOnTimeout(this, [this] { view_->show_data({.placeholder = "Measuring…"}); });
  connect(tabs_, &QTabBar::currentChanged, this, [this] {
    if (drawn_) draw(true);
  });
  connect(view_, &HeatMapView::view_changed, this, &TensorHeatPanel::follow_view);
  connect(view_, &HeatMapView::resized, this, &TensorHeatPanel::follow_view);
}

void TensorHeatPanel::show_tensor(std::shared_ptr<TensorResults> results) {
  slot_.clear();
  patience_.stop();
  if (!have_same_values(results_, results)) {
    kept_zoom_.reset();
    view_->mark(std::nullopt);
  } else if (drawn_ && view_->is_zoomed()) {
    kept_zoom_ = view_->view();
  }
  results_ = std::move(results);
  detail_.reset();
  started_ = drawn_ = false;
  if (!results_) {
    view_->show_data({});
  } else if (results_->overview) {
    draw(false);
  } else {
    patience_.start(kPatienceMilliseconds);
  }
}

void TensorHeatPanel::start() {
  if (!std::exchange(started_, true)) follow_view();
}

void TensorHeatPanel::zoom_to_value(Count row, Count column) {
  if (!drawn_) return;
  if (results_->tensor->is_transposed()) std::swap(row, column);
  const auto around = [](Count index, double cells) {
    const double half = std::max(std::floor(cells / 2), 1.0) + 0.5;
    return Span{static_cast<double>(index) - half, static_cast<double>(index) + half};
  };
  const double line = fontMetrics().height();
  view_->mark(Point{static_cast<double>(column), static_cast<double>(row)});
  view_->zoom_to({around(column, view_->area().width() / (4.5 * line)),
                  around(row, view_->area().height() / (1.8 * line))});
}

Region TensorHeatPanel::visible_region() const {
  const TensorView& tensor = results_->tensor->view();
  if (!drawn_) return {{0, tensor.rows()}, {0, tensor.columns()}};
  auto [across, down] = view_->view();
  if (results_->tensor->is_transposed()) std::swap(across, down);
  return {covered(down, tensor.rows()), covered(across, tensor.columns())};
}

void TensorHeatPanel::follow_view() {
  if (!started_) return;
  const Region region = visible_region();
  const bool is_whole = !drawn_ || !view_->is_zoomed();
  // From the widget's size, since that of the plot within it depends on the labels.
  auto height = static_cast<Count>(std::max((view_->height() - 44) / kCellPixels, 8.0));
  auto width = static_cast<Count>(std::max((view_->width() - 140) / kCellPixels, 8.0));
  if (results_->tensor->is_transposed()) std::swap(height, width);
  if (is_whole && std::exchange(detail_, nullptr)) draw(false);
  if (serves(is_whole ? results_->overview : detail_, region, height, width)) {
    slot_.clear();
    return;
  }
  const auto work = [=, this, tensor = results_->tensor,
                     engine = results_->options.engine](const JobContext& job) -> Delivery {
    EngineCall call({}, job.control);
    auto map = std::make_shared<const TensorMap>(
        heat_map(*tensor, region, height, width, call.start(engine, work_of({tensor->candidate()}))));
    return [this, map, is_whole] {
      (is_whole ? results_->overview : detail_) = map;
      draw(!is_whole);
    };
  };
  slot_.run({work, [this](const JobFailure& failure) {
               patience_.stop();
               if (!drawn_) view_->show_data({});
               Q_EMIT failed(failure);
             }});
}

void TensorHeatPanel::draw(bool keep_view) {
  patience_.stop();
  drawn_ = true;
  const bool of_errors = tabs_->currentIndex() == 1;
  view_->show_figure(tensor_map_figure(results_->tensor, *results_->overview, of_errors), keep_view);
  if (detail_) view_->show_detail(heat_grid(*results_->tensor, *detail_, of_errors));
  if (const std::optional<PlotView> zoom = std::exchange(kept_zoom_, std::nullopt)) view_->zoom_to(*zoom);
}

}  // namespace quantscope::ui
