#include "engine/quantize/absmax_scan.h"

#include <algorithm>

#include "engine/backends/chunking.h"

namespace quantscope {
namespace {

struct RunAbsmax {
  std::size_t which;
  Count end;
  std::vector<float> absmax;
};

}  // namespace

void scan_block_absmax(const TensorView& view, const std::vector<AbsmaxScan>& scans, Execution& execution,
                       const AbsmaxConsumer& consume) {
  std::vector<Blocks> blocks(scans.size());
  std::ranges::transform(scans, blocks.begin(), &AbsmaxScan::blocks);
  const bool order_matters =
      std::ranges::any_of(blocks, [&](const Blocks& each) { return each.length() < view.size(); });
  const TensorView scanned = order_matters ? view : view.in_stored_order();
  const Chunking chunking(scanned, execution.backend());
  std::vector<float> open_block(scans.size(), 0.0F);

  execution.run_on_workers(chunking.chunks(), [&](Count chunk, WorkerQueue& worker) -> Execution::Merge {
    const Range window = chunking.window(chunk, blocks);
    const Values values = worker.send(worker.read(scanned, window, execution.stop_token()));
    std::vector<RunAbsmax> results;
    for (std::size_t which = 0; which < scans.size(); ++which) {
      for (const Run& run : chunking.runs(chunk, blocks[which])) {
        const Count count = run.positions.size();
        const Count block = std::min(blocks[which].length(), count);
        results.push_back({which, run.positions.end, std::vector<float>(math::divide_up(count, block))});
        std::vector<float>& absmax = results.back().absmax;
        worker.queue().block_absmax(values.slice(run.positions.begin - window.begin, count), block,
                                    scans[which].side, worker.receive(absmax.data(), absmax.size()));
        worker.finish();
      }
    }
    execution.advance(chunking.range(chunk).size());

    return [&, results = std::move(results)]() mutable {
      for (auto& [which, end, absmax] : results) {
        absmax.front() = std::max(absmax.front(), open_block[which]);
        const bool closes_block = blocks[which].is_boundary(end) || end == scanned.size();
        open_block[which] = closes_block ? 0.0F : absmax.front();
        if (closes_block) consume(which, absmax);
      }
    };
  });
}

}  // namespace quantscope
