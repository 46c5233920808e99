#pragma once

#include <QTimer>
#include <QWidget>

#include "ui/state/job_runner.h"

class QLabel;
class QProgressBar;

namespace quantscope::ui {

// Progress, time left and Cancel, for work that lasts long enough to be noticed.
class JobStatus : public QWidget {
  Q_OBJECT

 public:
  explicit JobStatus(JobRunner& jobs);

 private:
  void show_progress();

  JobRunner& jobs_;
  QProgressBar* bar_;
  QLabel* text_;
  QTimer tick_;
};

}  // namespace quantscope::ui
