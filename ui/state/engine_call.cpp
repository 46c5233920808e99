#include "ui/state/engine_call.h"

#include <QThread>

#include "ui/models/qt_text.h"

namespace quantscope::ui {

EngineCall::EngineCall(const SharedInputs& inputs, const JobControl& job) {
  control = job;
  open = inputs.open;
  cache = inputs.cache;
  colours = inputs.colours;
  wants_figures = true;
  clock_.start();
}

QString EngineCall::summary(const std::string& extent) const {
  if (extent.empty()) return {};
  QStringList parts = {qt_text(extent), QString::number(seconds(), 'f', 2) + " s", qt_text(execution_text())};
  parts.removeAll(QString(""));
  return parts.join(" · ");
}

std::function<Delivery(const JobContext&)> command_job(const Workspace& workspace, const CommandCall& call,
                                                       const ShowResult& show, Pace pace) {
  return [=, inputs = workspace.shared_inputs()](const JobContext& job) {
    EngineCall context(inputs, job.control);
    const auto delivery = [&](Result made) -> Delivery {
      const auto result = std::make_shared<const Result>(context.completed(std::move(made)));
      return [show, result, summary = context.summary(result->extent)] { show(result, summary); };
    };
    context.on_partial = [&, due = QDeadlineTimer(pace.first)](const std::function<Result()>& make) mutable {
      if (!due.hasExpired()) return;
      job.deliver(delivery(make()));
      QThread::msleep(pace.pause);
      due.setRemainingTime(pace.interval);
    };
    return delivery(call(context));
  };
}

}  // namespace quantscope::ui
