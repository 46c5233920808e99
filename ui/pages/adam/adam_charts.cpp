#include "ui/pages/adam/adam_charts.h"

#include <QComboBox>
#include <QMenu>
#include <QTabBar>
#include <QTabWidget>

#include "engine/analyses/columns.h"
#include "ui/charts/chart_group.h"
#include "ui/charts/heat_map_view.h"
#include "ui/models/qt_text.h"

namespace quantscope::ui {
namespace {

enum AdamTab : std::uint8_t { kCourseTab, kStateTab, kRoleTab, kLayerTab, kMomentsTab };

}  // namespace

AdamCharts::AdamCharts(Exporter& exporter, Bindings& bindings, QWidget* size_choice)
    : tabs_(make_tabs("Charts", {"Training", "Weights and v", "By role", "By layer", "Moments"})),
      tensor_(new QComboBox),
      courses_(new ChartGroup(exporter,
                              {{"adam-loss", "Loss"},
                               {"adam-test-accuracy", "Test accuracy"},
                               {"adam-eval-loss", "Held-out loss"},
                               {"adam-drift", "Drift"}},
                              3)),
      states_(new ChartGroup(exporter, {{"adam-largest-weight", "Largest weight"}, {"adam-lost-v", "Lost v"}},
                             2)),
      roles_{new HeatMapView(exporter, "Drift by role"), new HeatMapView(exporter, "Lost v by role")},
      layers_(new ChartGroup(
          exporter, {{"adam-layer-drift", "Drift by layer"}, {"adam-layer-lost-v", "Lost v by layer"}}, 2)),
      moments_(new ChartGroup(
          exporter, {{"adam-first-moment", "First moment"}, {"adam-second-moment", "Second moment"}}, 2,
          ChartGroup::Axes::apart)) {
  tabs_->setTabToolTip(kCourseTab, qt_text("Drift: " + column("drift").help + "."));
  tabs_->setTabToolTip(kStateTab, qt_text("Lost v: " + column("v_zero_share").help + "."));
  tabs_->setTabToolTip(kMomentsTab,
                       "The 32-bit run's last m and v, under the levels that each codec has for them");
  tensor_->setObjectName("Tensor shown");
  tensor_->setAccessibleName("Tensor shown");
  tensor_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  tensor_->setMinimumContentsLength(24);
  tensor_->hide();
  header()->addWidget(tabs_, 1);
  header()->addWidget(tensor_);
  header()->addWidget(size_choice);

  auto* maps = new QTabWidget;
  maps->setDocumentMode(true);
  maps->setTabPosition(QTabWidget::South);
  maps->tabBar()->setAccessibleName("Map by role");
  QPushButton* save_maps = make_save_button("these maps");
  for (HeatMapView* map : roles_) {
    maps->addTab(map, map->objectName());
    save_maps->menu()->addMenu(map->objectName())->addActions(map->actions());
  }
  add_tabbed(tabs_, {{courses_, courses_->make_menu_button()},
                     {states_, states_->make_menu_button()},
                     {maps, save_maps},
                     {layers_, layers_->make_menu_button()},
                     {moments_, moments_->make_menu_button()}});
  bindings.add("charts", tabs_, {"training", "state", "roles", "layers", "moments"});
  connect(tabs_, &QTabBar::currentChanged, this, &AdamCharts::show_tab);
  connect(tensor_, &QComboBox::activated, this, &AdamCharts::show_moments);
}

void AdamCharts::reset_view() {
  for (ChartGroup* group : {courses_, states_, layers_}) group->chart(0).reset_view();
}

void AdamCharts::show_result(SharedResult result, const std::string& size) {
  if (result != result_) {
    const QString shown = tensor_->currentText();
    tensor_->clear();
    tensor_->addItem("The largest tensor");
    for (const std::string& name : result ? result->more_figures.names : Words())
      tensor_->addItem(name_text(name));
    tensor_->setCurrentText(shown);
  }
  result_ = result ? std::move(result) : std::make_shared<const Result>();
  size_ = size;
  show_tab();
}

void AdamCharts::show_tab() {
  if (!result_) return;
  const char* one_tensor = result_->figures.empty() ? " " : "This problem has only one tensor.";
  tensor_->setVisible(tabs_->currentIndex() == kMomentsTab && tensor_->count() > 1);
  for (ChartGroup* group : {courses_, states_}) {
    group->show_figures(result_->figures, true, size_);
    if (result_->figures.empty()) group->show_placeholder(" ");
  }
  for (const auto& [map, name] : {std::pair(roles_[0], "adam-role-drift"), {roles_[1], "adam-role-lost-v"}}) {
    const Figure& figure = result_->figure(name, size_);
    figure.name.empty() ? map->show_data({.placeholder = one_tensor}) : map->show_figure(figure, true);
  }
  layers_->show_figures(result_->figures, true, size_);
  if (!result_->figure("adam-layer-drift", size_).has_data())
    layers_->show_placeholder(result_->figures.empty() ? " " : "There are no numbered layers to show.");
  show_moments();
}

void AdamCharts::show_moments() {
  if (tensor_->currentIndex() > 0)
    return moments_->show_figures(
        result_->more_figures.make(static_cast<std::size_t>(tensor_->currentIndex() - 1)), false);
  moments_->show_figures(result_->figures, false, size_);
  if (result_->figure("adam-first-moment", size_).name.empty())
    moments_->show_placeholder(result_->figures.empty() ? " "
                                                        : "The moments are shown when the run has ended.");
}

}  // namespace quantscope::ui
