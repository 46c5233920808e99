// The command `watch`, and the Watch page.
#pragma once

#include "engine/analyses/context.h"

namespace quantscope {

struct WatchOptions {
  static constexpr const char* kCommand = "watch";
  std::optional<std::filesystem::path> log;
  std::optional<std::string> tensor;
  std::optional<std::string> by;
  bool summary = false;

  OptionFields fields();
};

// There is a figure for each of these, named after it. They are the columns that a log records.
inline const Words kWatchedMetrics = {"sqnr_db", "dead_share", "update_error", "v_zero_share"};

Result run_watch(const WatchOptions& options, Context& context);

}  // namespace quantscope
