#include "ui/charts/chart_group.h"

#include <QGridLayout>
#include <QMenu>
#include <QScopedValueRollback>

#include "ui/charts/legend.h"
#include "ui/widgets/parts.h"

namespace quantscope::ui {

ChartGroup::ChartGroup(Exporter& exporter, const std::vector<Member>& members, int columns, Axes axes)
    : columns_(columns), axes_(axes) {
  auto* grid = new QGridLayout(this);
  grid->setContentsMargins(0, 0, 0, 0);
  grid->setHorizontalSpacing(12);
  grid->setVerticalSpacing(2);
  for (const auto& [figure, name] : members) {
    figure_names_.push_back(figure);
    Chart* chart = charts_.emplace_back(new Chart(exporter, name));
    chart->setMinimumSize(160, 64);
    if (axes == Axes::apart) continue;
    chart->share_legend();
    connect(chart, &Chart::legend_key_pressed, this, &ChartGroup::toggle);
    connect(chart, &Chart::view_changed, this, [this, chart] {
      if (is_following_) return;
      const QScopedValueRollback following(is_following_, true);
      for (Chart* other : charts_) {
        if (other != chart) other->follow_x(*chart);
      }
      Q_EMIT view_changed();
    });
  }
  arrange(charts_);
}

void ChartGroup::arrange(const std::vector<Chart*>& shown) {
  if (shown == shown_) return;
  shown_ = shown;
  auto* grid = static_cast<QGridLayout*>(layout());
  for (Chart* chart : charts_) {
    grid->removeWidget(chart);
    if (std::ranges::count(shown, chart) == 0) chart->hide();
  }
  const auto count = static_cast<int>(shown.size());
  const int columns = count == 4 ? std::min(columns_, 2) : columns_;
  for (int i = 0; i < count; ++i) {
    // The last one takes what is left of its row.
    grid->addWidget(shown[i], i / columns, i % columns, 1, i + 1 == count ? columns - i % columns : 1);
    shown[i]->show();
    std::vector<Plot*> column;
    for (int other = i % columns; other < count; other += columns) column.push_back(shown[other]);
    shown[i]->line_up_with(column, axes_ == Axes::apart || i / columns == (count - 1) / columns);
  }
}

void ChartGroup::show_figures(const std::vector<Figure>& figures, bool keep_view, const std::string& group) {
  std::vector<Chart*> shown;
  legend_.clear();
  for (std::size_t i = 0; i < charts_.size(); ++i) {
    Chart* chart = charts_[i];
    const auto own = std::ranges::find_if(figures, [&](const Figure& figure) {
      return figure.name == figure_names_[i] && figure.group == group;
    });
    chart->show_figure(own != figures.end() ? *own : Figure(), keep_view);
    if (!chart->data().series.empty()) shown.push_back(chart);
    for (const Series& series : chart->data().series) {
      if (axes_ == Axes::linked && std::ranges::count(legend_, series.name, &Series::name) == 0)
        legend_.push_back(
            {.name = series.name, .kind = series.kind, .colour = series.colour, .dashed = series.dashed});
    }
  }
  arrange(shown.empty() ? std::vector{charts_[0]} : shown);
  // With one series there is no legend to bring it back with.
  if (legend_.size() == 1 && hidden_.contains(legend_[0].name)) toggle(0);
  make_room_for_legend();
}

std::vector<QRectF> ChartGroup::legend_boxes() const {
  return legend_boxes_of(legend_, charts_[0]->small_font(), width());
}

void ChartGroup::make_room_for_legend() {
  const std::vector<QRectF> boxes = legend_boxes();
  const int height = boxes.empty() ? 0 : qRound(boxes.back().bottom());
  if (layout()->contentsMargins().top() != height) layout()->setContentsMargins(0, height, 0, 0);
  update(0, 0, width(), height);
}

void ChartGroup::toggle(std::size_t entry) {
  if (entry >= legend_.size()) return;
  if (hidden_.erase(legend_[entry].name) == 0 && legend_.size() > 1) hidden_.insert(legend_[entry].name);
  for (Chart* chart : charts_) chart->hide_series(hidden_);
  update();
}

void ChartGroup::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setFont(charts_[0]->small_font());
  draw_legend(painter, legend_, legend_boxes(), hidden_);
}

void ChartGroup::resizeEvent(QResizeEvent* /*event*/) {
  make_room_for_legend();
}

void ChartGroup::mousePressEvent(QMouseEvent* event) {
  toggle(series_at(legend_boxes(), event->position()));
}

void ChartGroup::show_placeholder(const std::string& text) {
  show_figures({}, false);
  charts_[0]->show_data({.placeholder = text});
}

QWidget* ChartGroup::make_menu_button() {
  QPushButton* button = make_save_button("these charts");
  connect(button->menu(), &QMenu::aboutToShow, this, [this, menu = button->menu()] {
    qDeleteAll(menu->findChildren<QMenu*>());
    for (const Chart* chart : shown_) menu->addMenu(chart->objectName())->addActions(chart->actions());
  });
  return button;
}

}  // namespace quantscope::ui
