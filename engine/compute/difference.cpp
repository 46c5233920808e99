#include "engine/compute/difference.h"

#include "engine/compute/finite_values.h"
#include "engine/compute/row_statistics.h"

namespace quantscope {

void stream_difference(const TensorView& original, const TensorView& other, Execution& execution,
                       const RoundTripVisitor& visit, const RangeFilter& wanted) {
  const Chunking chunking(other.is_strided() ? other : original, execution.backend());
  execution.run_on_lanes(chunking.chunks(), [&](Count chunk, Lane& lane) -> Execution::Merge {
    const Range positions = chunking.range(chunk);
    execution.advance(positions.size());
    if (wanted && !wanted(positions)) return {};
    RoundTrip trip{positions.begin, read_floats(original, positions, lane, execution.stop_token()),
                   read_floats(other, positions, lane, execution.stop_token())};
    if (!all_finite(trip.restored)) {
      const auto marked = lane.host_array<float>(positions.size());
      for (Count i = 0; i < marked.size(); ++i)
        marked[i] = math::is_finite(trip.restored[i]) ? trip.original[i] : NAN;
      trip.original = marked;
    }
    return visit(trip);
  });
}

ErrorMetrics measure_difference(const TensorView& original, const TensorView& other, Execution& execution) {
  RowStatistics statistics;
  stream_difference(original, other, execution, [&](const RoundTrip& run) -> Execution::Merge {
    const RowCut cut{original.columns(), run.first % original.columns()};
    std::vector<math::ErrorSums> rows(cut.rows_touched(run.original.size()));
    Count i = 0;
    for (Count row = 0; row < rows.size(); ++row) {
      math::ErrorSums sums;
      for (const Count end = std::min<Count>((row + 1) * cut.columns - cut.first_column, run.original.size());
           i < end; ++i)
        math::add_error(sums, run.original[i], run.restored[i]);
      rows[row] = sums;
    }
    return [&statistics, folded = RunRows(rows, cut.first_column == 0)] { statistics.add(folded); };
  });
  return statistics.finish(original.size());
}

}  // namespace quantscope
