#include "ui/state/model_run.h"

#include "ui/state/command_line.h"
#include "ui/state/engine_call.h"

namespace quantscope::ui {

ModelRun::ModelRun(Workspace& workspace, JobRunner& jobs) : workspace_(workspace), slot_(jobs) {
  patience_.setSingleShot(true);
  patience_.callOnTimeout(this, [this] {
    is_outdated_ = true;
    failure_.reset();
    Q_EMIT changed();
  });
  connect(&workspace, &Workspace::source_changed, this, &ModelRun::forget);
  connect(&workspace, &Workspace::backend_changed, this, &ModelRun::restart);
  connect(&workspace, &Workspace::formats_changed, this, &ModelRun::restart);
  connect(&workspace, &Workspace::rules_changed, this, &ModelRun::restart);
  connect(&workspace, &Workspace::importance_changed, this, &ModelRun::restart);
}

void ModelRun::forget() {
  cache_ = std::make_shared<MetricsCache>();
  restart();
  accept({.source = workspace_.source(), .formats = workspace_.formats(), .selected_tensors = 1}, {}, {}, {});
}

void ModelRun::restart() {
  if (!workspace_.source()) return;
  since_start_.start();
  if (!patience_.isActive()) patience_.start(200);
  const auto work = [this, source = workspace_.source(), formats = workspace_.formats(),
                     rules = workspace_.rules(), backend = workspace_.backend(), cache = cache_,
                     importance = workspace_.importance(),
                     arguments = analyze_arguments(workspace_)](const JobContext& job) -> Delivery {
    ModelOptions options{formats, rules, cache.get(), importance};
    EngineCall call(backend, model_work(source->catalog(), options), job.control);
    const auto delivery = [&](const ModelResult& result) -> Delivery {
      Count values = 0;
      for (const auto& tensor : result.tensors) values += tensor->info->elements;
      return [this, result, finding = model_finding(result), arguments, summary = call.summary(values)] {
        accept(result, finding, arguments, summary);
      };
    };
    // A redraw costs more with every tensor, so they come less often as the result grows.
    double next_delivery = 0.08;
    options.on_tensor = [&](const ModelResult& so_far) {
      if (so_far.is_complete() || call.seconds() < next_delivery) return;
      job.deliver(delivery(so_far));
      next_delivery = call.seconds() + 0.15 + 1e-4 * static_cast<double>(so_far.tensors.size());
    };
    return delivery(analyze_model(source, options, call.execution()));
  };
  slot_.run({work, [this](const JobFailure& failure) {
               patience_.stop();
               is_outdated_ = false;
               failure_ = failure;
               Q_EMIT changed();
             }});
}

void ModelRun::accept(ModelResult result, Finding finding, std::vector<std::string> arguments,
                      QString summary) {
  result_ = std::move(result);
  finding_ = std::move(finding);
  arguments_ = std::move(arguments);
  summary_ = std::move(summary);
  patience_.stop();
  is_outdated_ = false;
  failure_.reset();
  // The worst so far will do where the end is not near.
  if (finding_.subject &&
      (result_.is_complete() || (!workspace_.tensor() && since_start_.hasExpired(1500)))) {
    workspace_.suggest_tensor(finding_.subject->tensor);
  }
  Q_EMIT changed();
}

}  // namespace quantscope::ui
