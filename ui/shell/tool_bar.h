#pragma once

#include <QToolBar>

#include "ui/pages/page.h"
#include "ui/state/workspace.h"

class QPushButton;

namespace quantscope::ui {

class FormatBar;

// The choices that several pages share.
class ToolBar : public QToolBar {
  Q_OBJECT

 public:
  ToolBar(Workspace& workspace, QMenu* open, QMenu* compare, QMenu* importance);

  // Shows these, and hides the others.
  void offer(const Tools& tools);
  [[nodiscard]] QPushButton& generate() const { return *generate_; }
  [[nodiscard]] QPushButton& rules() const { return *rules_; }
  [[nodiscard]] FormatBar& formats() const { return *formats_; }

 private:
  template <class Widget>
  Widget* add(Tool tool, Widget* widget) {
    items_.emplace_back(tool, addWidget(widget));
    return widget;
  }
  void add_margin();
  void add_backend();
  void show_rule_count();

  Workspace& workspace_;
  QPushButton* generate_;
  QPushButton* rules_;
  FormatBar* formats_;
  QAction* gap_ = nullptr;
  std::vector<std::pair<Tool, QAction*>> items_;
};

}  // namespace quantscope::ui
