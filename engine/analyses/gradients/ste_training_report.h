// The tables, the finding and the figures of `ste train`.
#pragma once

#include "engine/analyses/gradients/ste_training.h"
#include "engine/results/figure.h"

namespace quantscope {

Table training_table(const TrainingResult& result);
// Returns a row for each run, with its final metrics.
Table training_summary_table(const TrainingResult& result);
// These two describe each run at its latest record: its layers, and where its weights lie between the levels.
Table training_layer_table(const TrainingResult& result);
Table training_place_table(const TrainingResult& result);

std::string training_finding(const TrainingResult& result);
std::vector<Figure> training_figures(const TrainingResult& training);

}  // namespace quantscope
