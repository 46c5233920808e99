#include "ui/shell/navigation_bar.h"

#include <QTabBar>

#include "ui/models/qt_text.h"
#include "ui/shell/page_tabs.h"
#include "ui/widgets/parts.h"

namespace quantscope::ui {

NavigationBar::NavigationBar(QWidget* menus, PageTabs& pages)
    : pages_(pages), questions_(make_tabs("Questions")), tabs_(make_tabs("Pages")) {
  setProperty("role", "navigation");
  questions_->setObjectName("questions");
  tabs_->setObjectName("pages");
  for (int i = 0; i < pages.count(); ++i) {
    tabs_->addTab(pages.widget(i)->accessibleName());
    if (last_seen_.contains(pages.questions()[i])) continue;
    last_seen_[pages.questions()[i]] = i;
    questions_->addTab(pages.questions()[i]);
  }
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(0, 0, 8, 0);
  row->setSpacing(16);
  menus->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
  row->addWidget(menus, 0, Qt::AlignVCenter);
  for (QTabBar* bar : {questions_, tabs_}) {
    bar->setElideMode(Qt::ElideRight);
    bar->setUsesScrollButtons(false);
    row->addWidget(bar);
  }
  row->addStretch();
  follow_pages();
  connect(questions_, &QTabBar::currentChanged, this, &NavigationBar::show_question);
  connect(tabs_, &QTabBar::currentChanged, &pages, &PageTabs::setCurrentIndex);
  connect(&pages, &PageTabs::currentChanged, this, &NavigationBar::follow_pages);
  connect(&pages, &PageTabs::offers_changed, this, &NavigationBar::follow_pages);
}

void NavigationBar::show_question(int index) {
  pages_.setCurrentIndex(last_seen_[questions_->tabText(index)]);
}

void NavigationBar::follow_pages() {
  const QSignalBlocker quiet_questions(questions_);
  const QSignalBlocker quiet_tabs(tabs_);
  const QString& current = pages_.questions()[pages_.currentIndex()];
  last_seen_[current] = pages_.currentIndex();
  for (int i = 0; i < questions_->count(); ++i) {
    const QString question = questions_->tabText(i);
    const bool is_offered = pages_.widget(last_seen_[question])->isEnabled();
    questions_->setTabEnabled(i, is_offered);
    QStringList titles;
    for (int page = 0; page < tabs_->count(); ++page) {
      if (pages_.questions()[page] == question) titles.append(tabs_->tabText(page));
    }
    questions_->setTabToolTip(i, tooltip_text(is_offered ? titles.join(", ") : pages_.obstacle()));
    if (question == current) questions_->setCurrentIndex(i);
  }
  for (int i = 0; i < tabs_->count(); ++i) tabs_->setTabVisible(i, pages_.questions()[i] == current);
  tabs_->setCurrentIndex(pages_.currentIndex());
  tabs_->setVisible(tabs_->tabText(tabs_->currentIndex()) != current);
  tabs_->updateGeometry();
}

}  // namespace quantscope::ui
