// The finding and the tables of an evaluation.
#pragma once

#include "engine/analyses/quality/evaluation.h"

namespace quantscope {

// Its tables are `quality` and, where the options ask for them, `blame` or `tokens`. It has no figures.
Result evaluation_report(const std::shared_ptr<const Evaluation>& evaluation, const EvaluateOptions& options);

// Says which group of a candidate causes the most KL. It is empty if the candidate has no groups.
std::string blame_statement(const Evaluated& candidate);

}  // namespace quantscope
