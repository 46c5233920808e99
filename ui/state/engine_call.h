#pragma once

#include <QElapsedTimer>
#include <QString>
#include <string>

#include "engine/backends/execution.h"
#include "engine/devices/backend_choice.h"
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
  [[nodiscard]] QString summary(Count values) const { return summary(values_text(values)); }
  [[nodiscard]] QString summary(const QString& work) const {
    return QString("%1 · %2 s · %3")
        .arg(work, QString::number(seconds(), 'f', 2),
             qt_text(execution_.description() + (choice_.note.empty() ? "" : " · " + choice_.note)));
  }

 private:
  BackendChoice choice_;
  Execution execution_;
  QElapsedTimer clock_;
};

// Lets stages of a result through no faster than the window can draw them.
class Pacer {
 public:
  explicit Pacer(qint64 first_milliseconds = 0) : wait_(first_milliseconds) { clock_.start(); }

  bool is_due() {
    if (clock_.elapsed() < wait_) return false;
    clock_.restart();
    wait_ = 250;
    return true;
  }

 private:
  QElapsedTimer clock_;
  qint64 wait_;
};

}  // namespace quantscope::ui
