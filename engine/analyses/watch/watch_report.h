// The tables, the finding and the figures of a training run's log.
#pragma once

#include "engine/analyses/watch/watch_log.h"
#include "engine/results/figure.h"
#include "engine/results/table.h"

namespace quantscope {

using SharedWatchLog = std::shared_ptr<const WatchLog>;

// A row for each record and variant, with the totals or else the values of one tensor.
Table watch_step_table(const SharedWatchLog& log, const std::optional<std::string>& tensor);
// A row for each tensor and variant, in every record or only in the last.
Table watch_tensor_table(const SharedWatchLog& log, bool is_last_only);

// The log must have a record.
std::string watch_finding(const WatchLog& log);
// Each shows the totals beside one tensor, which is by default the worst in the last record.
std::vector<Figure> watch_figures(const WatchLog& log, const std::optional<std::string>& tensor,
                                  const std::string& title);

}  // namespace quantscope
