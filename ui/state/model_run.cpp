#include "ui/state/model_run.h"

#include "engine/analyses/model/analyze_command.h"
#include "ui/state/engine_call.h"

namespace quantscope::ui {

ModelRun::ModelRun(Workspace& workspace, JobRunner& jobs) : workspace_(workspace), slot_(jobs) {
  patience_.setSingleShot(true);
  patience_.callOnTimeout(this, [this] {
    is_outdated_ = true;
    failure_.reset();
    Q_EMIT changed();
  });
  connect(&workspace, &Workspace::source_changed, this, [this] {
    restart();
    accept({{.source = workspace_.source(), .candidates = workspace_.candidates(), .selected_tensors = 1}});
  });
  for (const auto change : {&Workspace::backend_changed, &Workspace::formats_changed,
                            &Workspace::rules_changed, &Workspace::importance_changed})
    connect(&workspace, change, this, &ModelRun::restart);
}

void ModelRun::restart() {
  if (!workspace_.source()) return;
  since_start_.start();
  if (!patience_.isActive()) patience_.start(200);
  const ModelOptions options{
      .importance = workspace_.importance_spec(), .rules = workspace_.rules(), .engine = workspace_.engine()};
  const SourceSpec source{workspace_.source_spec()};
  const Invocation command = workspace_.compared_spec()
                                 ? invocation_of(CompareOptions{options, source, workspace_.compared_spec()})
                                 : invocation_of(AnalysisOptions{options, source, 0, workspace_.formats()});
  const auto work = [=, this, inputs = workspace_.shared_inputs(),
                     candidates = workspace_.candidates()](const JobContext& job) {
    EngineCall call(inputs, job.control);
    const auto delivery = [&](const ModelResult& result) -> Delivery {
      Count values = 0;
      for (const auto& tensor : result.tensors) values += tensor->info->elements;
      return [this, stage = Stage{result, command, model_finding(result).subject,
                                  call.summary(values_extent(values))}] { accept(stage); };
    };
    // A redraw costs more with every tensor, so they come less often as the result grows.
    double next_delivery = 0.08;
    return delivery(measure_model(options, candidates, call, [&](const ModelResult& so_far) {
      if (so_far.is_complete() || call.seconds() < next_delivery) return;
      job.deliver(delivery(so_far));
      next_delivery = call.seconds() + 0.15 + 1e-4 * static_cast<double>(so_far.tensors.size());
    }));
  };
  slot_.run({work, [this](const JobFailure& failure) {
               patience_.stop();
               is_outdated_ = false;
               failure_ = failure;
               Q_EMIT changed();
             }});
}

void ModelRun::accept(Stage stage) {
  stage_ = std::move(stage);
  patience_.stop();
  is_outdated_ = false;
  failure_.reset();
  // The worst tensor so far will do where the end is not near.
  if (subject() && (result().is_complete() || (!workspace_.tensor() && since_start_.hasExpired(1500))))
    workspace_.suggest_tensor(subject()->tensor);
  Q_EMIT changed();
}

}  // namespace quantscope::ui
