// Keeps a copy of the window's state, which comes back after a crash or a kill.
#pragma once

#include <QElapsedTimer>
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
  // After the window has been closed. What was not saved stays, as the place where the user left off.
  void finish();

 private:
  using Mark = std::tuple<Document::Edits, Count, std::string, QString>;

  [[nodiscard]] QString last_path() const { return folder_ + "/last.quantscope"; }
  [[nodiscard]] SavedWorkspace copy() const;
  bool claim_abandoned();
  void copy_if_changed();

  MainWindow& window_;
  Services& services_;
  QString folder_;
  QString path_;
  QLockFile lock_;
  JobSlot writing_;
  QTimer tick_;
  std::optional<Mark> copied_;
  bool has_warned_ = false;
};

}  // namespace quantscope::ui
