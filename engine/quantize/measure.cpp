#include "engine/quantize/measure.h"

#include "engine/backends/host_backend.h"
#include "engine/quantize/round_trip.h"
#include "engine/quantize/row_statistics.h"

namespace quantscope {
namespace {

RunRows measure_run(const Values& values, const Run& run, Count columns, const Quantizer& quantizer,
                    WorkerQueue& worker) {
  const WorkerQueue::Scope scope(worker);
  const RowCut cut{columns, run.positions.begin % columns};
  const auto rows = worker.host_array<math::ErrorSums>(cut.rows_touched(values.count));
  worker.queue().measure(values, quantizer.coding_for(run, values, worker), cut,
                         worker.receive(rows.data(), rows.size()));
  worker.finish();
  return {rows, cut.first_column == 0};
}

// No kernel rotates, so the values are restored first.
RunRows measure_rotated_run(const TensorView& view, const Values& values, const Run& run,
                            const Quantizer& quantizer, WorkerQueue& worker) {
  const WorkerQueue::Scope scope(worker);
  const RowCut cut{view.columns(), run.positions.begin % view.columns()};
  const auto rows = worker.host_array<math::ErrorSums>(cut.rows_touched(values.count));
  float* restored = worker.host_array<float>(values.count).data();
  restore_positions(view, &quantizer, run.positions, restored, worker);
  dynamic_cast<HostQueue&>(worker.queue()).measure_restored(values, restored, cut, rows.data());
  return {rows, cut.first_column == 0};
}

std::vector<ErrorMetrics> measure_on_one_backend(const TensorView& view, const std::vector<Trial>& trials,
                                                 Execution& execution) {
  const std::vector<Quantizer> quantizers = prepare_quantizers(view, trials, execution);
  std::vector<Blocks> blocks;
  blocks.reserve(quantizers.size());
  for (const Quantizer& quantizer : quantizers) blocks.push_back(quantizer.blocks);

  const Chunking chunking(view, execution.backend());
  std::vector<RowStatistics> statistics(trials.size());
  execution.run_on_workers(chunking.chunks(), [&](Count chunk, WorkerQueue& worker) -> Execution::Merge {
    const Range window = chunking.window(chunk, blocks);
    const Values values = worker.send(worker.read(view, window, execution.stop_token()));
    std::vector<std::pair<std::size_t, RunRows>> results;
    for (std::size_t trial = 0; trial < trials.size(); ++trial) {
      execution.check_stop();
      for (const Run& run : chunking.runs(chunk, blocks[trial], worker.backend())) {
        const Values part = values.slice(run.positions.begin - window.begin, run.positions.size());
        results.emplace_back(trial, quantizers[trial].rotated
                                        ? measure_rotated_run(view, part, run, quantizers[trial], worker)
                                        : measure_run(part, run, view.columns(), quantizers[trial], worker));
      }
    }
    worker.finish();
    execution.advance(chunking.range(chunk).size());
    return [&statistics, results = std::move(results)] {
      for (const auto& [trial, rows] : results) statistics[trial].add(rows);
    };
  });

  std::vector<ErrorMetrics> metrics;
  metrics.reserve(statistics.size());
  for (RowStatistics& rows : statistics) metrics.push_back(rows.finish(view.size()));
  return metrics;
}

}  // namespace

std::vector<ErrorMetrics> measure(const TensorView& view, const std::vector<Trial>& trials,
                                  Execution& execution) {
  if (view.size() == 0) return std::vector<ErrorMetrics>(trials.size());
  return split_by_backend(trials, execution, std::bind_front(measure_on_one_backend, view));
}

}  // namespace quantscope
