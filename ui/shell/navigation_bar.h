#pragma once

#include <QFrame>
#include <QHash>

class QTabBar;

namespace quantscope::ui {

class PageTabs;

// One row with the menus, the questions, and the pages of the current question.
class NavigationBar : public QFrame {
  Q_OBJECT

 public:
  NavigationBar(QWidget* menus, PageTabs& pages);

 private:
  void follow_pages();
  void show_question(int index);

  PageTabs& pages_;
  QTabBar* questions_;
  QTabBar* tabs_;
  QHash<QString, int> last_seen_;  // For each question, a page.
};

}  // namespace quantscope::ui
