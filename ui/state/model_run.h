#pragma once

#include <QElapsedTimer>
#include <QObject>
#include <QTimer>
#include <optional>

#include "engine/analyses/model/findings.h"
#include "engine/analyses/model/model_analysis.h"
#include "ui/state/workspace.h"

namespace quantscope::ui {

// The analysis of the whole source, kept in step with the workspace. The tree and the Model page show it.
class ModelRun : public QObject {
  Q_OBJECT

 public:
  ModelRun(Workspace& workspace, JobRunner& jobs);

  void restart();

  // Of the open source, but perhaps of earlier formats or rules, or of only some tensors so far.
  [[nodiscard]] const ModelResult& result() const { return result_; }
  // True once a newer result has been awaited for long enough to be missed.
  [[nodiscard]] bool is_outdated() const { return is_outdated_; }
  [[nodiscard]] const Finding& finding() const { return finding_; }
  [[nodiscard]] const std::optional<JobFailure>& failure() const { return failure_; }

  // Of the open source, for other jobs to share.
  [[nodiscard]] std::shared_ptr<MetricsCache> cache() const { return cache_; }

  // "124 M values · 0.21 s · CPU, AVX2, 2 threads"
  [[nodiscard]] const QString& summary() const { return summary_; }
  // What gives this result on the command line.
  [[nodiscard]] const std::vector<std::string>& arguments() const { return arguments_; }

 Q_SIGNALS:
  void changed();

 private:
  void forget();
  void accept(ModelResult result, Finding finding, std::vector<std::string> arguments, QString summary);

  Workspace& workspace_;
  JobSlot slot_;
  QElapsedTimer since_start_;
  QTimer patience_;
  bool is_outdated_ = false;
  std::shared_ptr<MetricsCache> cache_;
  ModelResult result_;
  Finding finding_;
  std::optional<JobFailure> failure_;
  QString summary_;
  std::vector<std::string> arguments_;
};

}  // namespace quantscope::ui
