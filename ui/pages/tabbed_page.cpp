#include "ui/pages/tabbed_page.h"

#include <QStackedWidget>
#include <QTabBar>
#include "ui/widgets/number_control.h"

namespace quantscope::ui {

View::View(const QString& name, std::string command) : Page(name, std::move(command)) {
  // It owns its settings until a page takes them.
  settings_->setParent(this);
  settings_->hide();
}

NumberControl* View::follow(NumberControl* control) {
  connect(control, &NumberControl::edited, this, &View::invalidate);
  return settings_->add(control);
}

TabbedPage::TabbedPage(const QString& name, QWidget* above, QWidget* below, QWidget* wide)
    : Page(name), tabs_(make_tabs("Views")), stack_(new QStackedWidget), own_settings_(new Settings) {
  finding()->hide();
  tabs_->setAutoHide(true);

  auto* left = new QVBoxLayout;
  left->setSpacing(8);
  left->addWidget(tabs_);
  left->addWidget(stack_, 1);
  if (wide != nullptr) left->addWidget(wide);
  auto* row = new QHBoxLayout;
  row->setSpacing(8);
  row->addLayout(left, 1);
  row->addWidget(make_side_card({above, own_settings_, below}));
  body()->addLayout(row, 1);
  connect(tabs_, &QTabBar::currentChanged, this, &TabbedPage::show_view);
}

void TabbedPage::add_view(View* view, const QString& title) {
  views_.push_back(view);
  view->layout()->setContentsMargins(0, 0, 0, 0);
  stack_->addWidget(view);
  own_settings_->add(view->settings())->hide();
  tabs_->addTab(title);
  view->setAccessibleName(title);
  connect(view, &Page::tools_changed, this, &Page::tools_changed);
  connect(view, &Page::reload_requested, this, &Page::reload_requested);
  connect(view, &Page::summary_changed, this, [this] { set_summary(this->view().summary()); });
}

void TabbedPage::choose_view(const Page& view) {
  tabs_->setCurrentIndex(stack_->indexOf(&view));
}

void TabbedPage::settings_changed() {
  for (View* each : views_) each->settings_changed();
}

View& TabbedPage::view() const {
  return *views_[static_cast<std::size_t>(tabs_->currentIndex())];
}

void TabbedPage::show_view(int index) {
  // The focus would otherwise go to the first control of the window.
  if (own_settings_->isAncestorOf(focusWidget())) tabs_->setFocus();
  for (View* each : views_) each->settings()->hide();
  view().settings()->show();
  stack_->setCurrentIndex(index);
  set_summary(view().summary());
  Q_EMIT tools_changed();
}

}  // namespace quantscope::ui
