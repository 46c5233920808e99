// Keeps copies of work that is not saved: while the window is open, and after it has closed or died.
#pragma once

#include <QFileInfo>
#include <QLockFile>
#include <QTimer>

#include "ui/shell/main_window.h"

namespace quantscope::ui {

class Recovery : public QObject {
  Q_OBJECT

 public:
  // Each window has a locked copy in the folder. One whose lock is free was left by a window that died.
  Recovery(MainWindow& window, Services& services, const QString& folder);

  // Opens the source. Without one, it brings back what a window that died has left, or else opens the sample.
  void start(const std::optional<std::string>& source);
  // Call this after the window has been closed.
  void finish();

 private:
  using Mark = std::tuple<Document::Edits, Count, std::string, std::string>;

  [[nodiscard]] QString copy_path(const char* state) const;
  // Returns the copies, newest first.
  [[nodiscard]] QFileInfoList copies(const char* state) const;
  [[nodiscard]] SavedWorkspace copy() const;
  // Gives the newest one's new path, or nothing.
  QString claim_abandoned();
  QAction* offer(const QFileInfo& copy);
  void copy_if_changed();

  MainWindow& window_;
  Services& services_;
  QString folder_;
  QString id_;
  QLockFile lock_;
  JobSlot writing_;
  QTimer tick_;
  std::optional<Mark> copied_;
  bool has_warned_ = false;
};

}  // namespace quantscope::ui
