#pragma once

#include <QToolBar>

#include "ui/state/workspace.h"

namespace quantscope::ui {

// A chip for each format, which opens its editor, and one that adds a format. A comparison's chip ends it.
class FormatBar : public QToolBar {
  Q_OBJECT

 public:
  explicit FormatBar(Workspace& workspace);

  [[nodiscard]] QAction* add_action() const { return add_; }

 private:
  void follow_formats();
  void edit(std::optional<std::size_t> index, QAction* chip);

  Workspace& workspace_;
  QList<QAction*> chips_;
  QAction* add_;
};

}  // namespace quantscope::ui
