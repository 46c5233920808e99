#pragma once

#include <QMenu>

#include "ui/state/workspace.h"

namespace quantscope::ui {

// Every way to open a source, and the list of recent ones.
class OpenMenu : public QMenu {
  Q_OBJECT

 public:
  OpenMenu(QWidget* window, Workspace& workspace);

  // Whether what is opened from now on joins the stored list.
  void set_remembering(bool remembering) { remembering_ = remembering; }

 private:
  void browse(bool for_folder);
  void ask_for_name();
  void remember();
  void list_recent();

  Workspace& workspace_;
  QList<QAction*> recent_;
  bool remembering_ = true;
};

}  // namespace quantscope::ui
