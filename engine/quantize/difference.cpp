#include "engine/quantize/difference.h"

#include "engine/backends/host_backend.h"
#include "engine/quantize/finite_values.h"
#include "engine/quantize/row_statistics.h"

namespace quantscope {
namespace {

RoundTrip read_both(const TensorView& original, const TensorView& other, Range positions, WorkerQueue& worker,
                    const Execution& execution) {
  RoundTrip trip{positions.begin, read_floats(original, positions, worker, execution.stop_token()),
                 read_floats(other, positions, worker, execution.stop_token())};
  if (all_finite(trip.restored)) return trip;
  const auto marked = worker.host_array<float>(positions.size());
  for (Count i = 0; i < marked.size(); ++i)
    marked[i] = math::is_finite(trip.restored[i]) ? trip.original[i] : NAN;
  trip.original = marked;
  return trip;
}

}  // namespace

void stream_difference(const TensorView& original, const TensorView& other, Execution& execution,
                       const RoundTripVisitor& visit, const RangeFilter& wanted) {
  const Chunking chunking(other.is_strided() ? other : original, execution.backend());
  execution.run_on_workers(chunking.chunks(), [&](Count chunk, WorkerQueue& worker) -> Execution::Merge {
    const Range positions = chunking.range(chunk);
    execution.advance(positions.size());
    if (wanted && !wanted(positions)) return {};
    return visit(read_both(original, other, positions, worker, execution));
  });
}

ErrorMetrics measure_difference(const TensorView& original, const TensorView& other, Execution& execution) {
  RowStatistics statistics;
  const Chunking chunking(other.is_strided() ? other : original, execution.backend());
  execution.run_on_workers(chunking.chunks(), [&](Count chunk, WorkerQueue& worker) -> Execution::Merge {
    const RoundTrip run = read_both(original, other, chunking.range(chunk), worker, execution);
    const RowCut cut{original.columns(), run.first % original.columns()};
    const auto rows = worker.host_array<math::ErrorSums>(cut.rows_touched(run.original.size()));
    dynamic_cast<HostQueue&>(worker.queue())
        .measure_restored({run.original.data(), DType::f32, run.original.size()}, run.restored.data(), cut,
                          rows.data());
    execution.advance(run.original.size());
    return [&statistics, folded = RunRows(rows, cut.first_column == 0)] { statistics.add(folded); };
  });
  return statistics.finish(original.size());
}

}  // namespace quantscope
