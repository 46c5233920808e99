#pragma once

#include <QMenu>

#include "ui/state/workspace.h"

namespace quantscope::ui {

// Every way to open a source, and the list of recent ones.
class OpenMenu : public QMenu {
  Q_OBJECT

 public:
  OpenMenu(QWidget* window, Workspace& workspace);

  // Offers the same ways to open the checkpoint to compare with.
  QMenu* make_compare_menu();

  [[nodiscard]] QMenu& unsaved_work() const { return *unsaved_work_; }
  void remember(const std::string& spec);
  // Whether what is opened from now on joins the stored list.
  void set_remembering(bool remembering) { remembering_ = remembering; }

 private:
  enum class Use : std::uint8_t { open, compare };

  static QString verb_of(Use use) { return use == Use::open ? "Open" : "Compare with"; }
  void take(Use use, const std::string& spec);

  void browse(bool for_folder, Use use);
  void ask_for_name(Use use);

  void list_recent();

  Workspace& workspace_;
  QMenu* unsaved_work_;
  QList<QAction*> recent_;
  bool remembering_ = true;
};

}  // namespace quantscope::ui
