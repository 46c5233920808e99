#pragma once

#include "ui/state/exporter.h"
#include "ui/state/job_runner.h"
#include "ui/state/model_run.h"
#include "ui/state/result_book.h"
#include "ui/state/workspace.h"

namespace quantscope::ui {

// What every page is given. It outlives them.
struct Services {
  JobRunner jobs;
  Workspace workspace{jobs};
  ModelRun model{workspace, jobs};
  ResultBook results{workspace};
  Exporter exporter{workspace, jobs};
  FigureStyles figure_styles;
};

}  // namespace quantscope::ui
