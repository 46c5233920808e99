// Measures every format on every tensor, and delivers each stage of that.
#pragma once

#include "engine/analyses/formats/error_grid.h"
#include "ui/state/engine_call.h"
#include "ui/state/services.h"

namespace quantscope::ui {

// `prepare` runs in the job, and may pass over a stage by giving nothing.
inline auto grid_job(const Services& services, const GridOptions& options,
                     const std::function<Delivery(const ErrorGrid&, const QString& summary)>& prepare) {
  return [=, source = services.workspace.source(), backend = services.workspace.backend(),
          cache = services.model.cache()](const JobContext& job) {
    const Work amount = grid_work(source->catalog(), options);
    EngineCall call(backend, amount, job.control);
    GridOptions staged = options;
    staged.cache = cache.get();
    staged.on_stage = [&](const ErrorGrid& grid) {
      if (const Delivery stage = prepare(grid, call.summary(amount.values))) job.deliver(stage);
    };
    const ErrorGrid grid = measure_grid(source, staged, call.execution());
    return prepare(grid, call.summary(amount.values));
  };
}

}  // namespace quantscope::ui
