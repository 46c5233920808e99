#include "engine/compute/measure.h"

#include "engine/compute/row_statistics.h"

namespace quantscope {
namespace {

RunRows measure_run(const Values& values, const Run& run, Count columns, const Quantizer& quantizer,
                    Lane& lane) {
  const Lane::Scope scope(lane);
  const RowCut cut{columns, run.positions.begin % columns};
  const auto rows = lane.host_array<math::ErrorSums>(cut.rows_touched(values.count));
  lane.queue().measure(values, quantizer.coding_for(run, values, lane), cut,
                       lane.receive(rows.data(), rows.size()));
  lane.finish();
  return {rows, cut.first_column == 0};
}

}  // namespace

std::vector<ErrorMetrics> measure(const TensorView& view, const std::vector<Trial>& trials,
                                  Execution& execution) {
  if (view.size() == 0 || trials.empty()) return std::vector<ErrorMetrics>(trials.size());
  const std::vector<Quantizer> quantizers = prepare_quantizers(view, trials, execution);
  std::vector<Blocks> blocks;
  blocks.reserve(quantizers.size());
  for (const Quantizer& quantizer : quantizers) blocks.push_back(quantizer.blocks);

  const Chunking chunking(view, execution.backend());
  std::vector<RowStatistics> statistics(trials.size());
  execution.run_on_lanes(chunking.chunks(), [&](Count chunk, Lane& lane) -> Execution::Merge {
    const Range window = chunking.window(chunk, blocks);
    const Values values = lane.send(lane.read(view, window, execution.stop_token()));
    std::vector<std::pair<std::size_t, RunRows>> results;
    for (std::size_t trial = 0; trial < trials.size(); ++trial) {
      execution.check_stop();
      for (const Run& run : chunking.runs(chunk, blocks[trial])) {
        const Values part = values.slice(run.positions.begin - window.begin, run.positions.size());
        results.emplace_back(trial, measure_run(part, run, view.columns(), quantizers[trial], lane));
      }
    }
    lane.finish();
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

}  // namespace quantscope
