#pragma once

#include <QElapsedTimer>
#include <QTimer>

#include "engine/analyses/model/findings.h"
#include "ui/state/workspace.h"

namespace quantscope::ui {

// The analysis of the whole source, kept in step with the workspace. The tree and the Model page show it.
class ModelRun : public QObject {
  Q_OBJECT

 public:
  ModelRun(Workspace& workspace, JobRunner& jobs);

  void restart();
  // It is of the open source, but perhaps of earlier formats or rules, or of only some tensors so far.
  [[nodiscard]] const ModelResult& result() const { return stage_.result; }
  // The command that gives this result.
  [[nodiscard]] const Invocation& command() const { return stage_.command; }
  // The tensor and the candidate that are most worth a closer look.
  [[nodiscard]] const std::optional<Finding::Subject>& subject() const { return stage_.subject; }
  [[nodiscard]] const QString& summary() const { return stage_.summary; }
  // Whether the result is for earlier settings, and the new one is late enough for the page to say so.
  [[nodiscard]] bool is_outdated() const { return is_outdated_; }
  [[nodiscard]] const std::optional<JobFailure>& failure() const { return failure_; }

 Q_SIGNALS:
  void changed();

 private:
  struct Stage {
    ModelResult result;
    Invocation command;
    std::optional<Finding::Subject> subject;
    QString summary;
  };

  void accept(Stage stage);

  Workspace& workspace_;
  JobSlot slot_;
  QElapsedTimer since_start_;
  QTimer patience_;
  bool is_outdated_ = false;
  Stage stage_;
  std::optional<JobFailure> failure_;
};

}  // namespace quantscope::ui
