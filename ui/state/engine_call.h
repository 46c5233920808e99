// How a job calls the engine.
#pragma once

#include <QElapsedTimer>

#include "ui/state/job_runner.h"
#include "ui/state/workspace.h"

namespace quantscope::ui {

// A context that starts with the window's open inputs, and times its work for the status bar.
class EngineCall : public Context {
 public:
  EngineCall(const SharedInputs& inputs, const JobControl& job);

  [[nodiscard]] double seconds() const { return static_cast<double>(clock_.nsecsElapsed()) / 1e9; }
  // Returns a line such as "124 M values · 0.21 s · CPU, AVX2, 2 threads".
  [[nodiscard]] QString summary(const std::string& extent) const;

 private:
  QElapsedTimer clock_;
};

// How often a job shows its result so far, in milliseconds.
struct Pace {
  qint64 first = 100;
  qint64 interval = 250;
  unsigned long pause = 0;  // The job rests this long afterwards, to leave the window a core.
};

using CommandCall = std::function<Result(Context&)>;
using ShowResult = std::function<void(const SharedResult& result, const QString& summary)>;

// Returns a job that runs a command, and shows its partial results and its last one on the window's thread.
std::function<Delivery(const JobContext&)> command_job(const Workspace& workspace, const CommandCall& call,
                                                       const ShowResult& show, Pace pace = {});

}  // namespace quantscope::ui
