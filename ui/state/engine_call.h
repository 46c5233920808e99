#pragma once

#include <QElapsedTimer>
#include <QString>
#include <string>

#include "engine/compute/backends.h"
#include "engine/compute/execution.h"
#include "ui/models/qt_text.h"

namespace quantscope::ui {

// A job's use of the engine, and the line that the status bar shows for it.
class EngineCall {
 public:
  EngineCall(const std::string& backend, const Work& work, const JobControl& control)
      : choice_(backends().choose(backend, work)), execution_(*choice_.backend, 0, control) {
    clock_.start();
  }

  Execution& execution() { return execution_; }
  [[nodiscard]] double seconds() const { return static_cast<double>(clock_.nsecsElapsed()) / 1e9; }
  [[nodiscard]] QString summary(Count values) const {
    return QString("%1 · %2 s · %3")
        .arg(values_text(values), QString::number(seconds(), 'f', 2),
             qt_text(execution_.description() + (choice_.note.empty() ? "" : " · " + choice_.note)));
  }

 private:
  BackendChoice choice_;
  Execution execution_;
  QElapsedTimer clock_;
};

}  // namespace quantscope::ui
