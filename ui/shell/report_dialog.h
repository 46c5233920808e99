#pragma once

#include <QDialog>

#include "ui/state/services.h"

class QListWidget;

namespace quantscope::ui {

// Asks which results go into a report and where, and has the engine write it. It deletes itself.
class ReportDialog : public QDialog {
  Q_OBJECT

 public:
  // Without a title, a report is named after the open source if all of its results are of that.
  ReportDialog(QWidget* parent, Services& services, std::string title);

 private:
  [[nodiscard]] std::vector<SavedResult> chosen() const;
  void export_chosen();

  Services& services_;
  std::string title_;
  std::vector<SavedResult> sections_;
  QListWidget* list_;
};

}  // namespace quantscope::ui
