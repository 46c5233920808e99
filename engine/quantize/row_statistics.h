// Folds per-row sums into a tensor's metrics, in memory that does not grow with the number of rows.
#pragma once

#include <deque>
#include <limits>
#include <span>
#include <vector>

#include "engine/quantize/error_metrics.h"

namespace quantscope {

// What the metrics need to know of some complete rows.
struct RowTally {
  math::ErrorSums sums;
  std::vector<int> hundredths_of_db;  // the SQNR of each row that has some error
  Count exact_rows = 0;
  Count dead_rows = 0;
  double worst_db = std::numeric_limits<double>::infinity();

  void add(const math::ErrorSums& row);
};

// The rows that one run touches. The first and the last may continue in neighbouring runs, so they are kept
// apart from the complete rows between them.
struct RunRows {
  RunRows(std::span<const math::ErrorSums> rows, bool begins_row);

  bool begins_row;
  math::ErrorSums first;
  RowTally middle;
  std::optional<math::ErrorSums> last;
};

class RowStatistics {
 public:
  // Runs must be added in the order of their positions.
  void add(const RunRows& run);
  ErrorMetrics finish(Count elements);

 private:
  void close_row();
  void add(const RowTally& tally);
  [[nodiscard]] double median_db() const;

  math::ErrorSums open_row_;
  RowTally total_;  // its list stays empty: the histogram takes its place
  std::deque<Count> histogram_;
  int lowest_bin_ = 0;
  Count inexact_rows_ = 0;
};

}  // namespace quantscope
