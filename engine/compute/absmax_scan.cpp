#include "engine/compute/absmax_scan.h"

#include <algorithm>

#include "engine/compute/chunking.h"

namespace quantscope {
namespace {

struct RunAbsmax {
  std::size_t which;
  Count end;
  std::vector<float> absmax;
};

}  // namespace

void scan_block_absmax(const TensorView& view, const std::vector<Count>& lengths, Execution& execution,
                       const AbsmaxConsumer& consume) {
  const bool order_matters =
      std::any_of(lengths.begin(), lengths.end(), [&](Count n) { return n < view.size(); });
  const TensorView scanned = order_matters ? view : view.in_stored_order();
  const Chunking chunking(scanned, execution.backend());
  std::vector<float> open_block(lengths.size(), 0.0F);

  execution.run_on_lanes(chunking.chunks(), [&](Count chunk, Lane& lane) -> Execution::Merge {
    const Range window = chunking.window(chunk, lengths);
    const Values values = lane.send(lane.read(scanned, window, execution.stop_token()));
    std::vector<RunAbsmax> results;
    for (std::size_t which = 0; which < lengths.size(); ++which) {
      for (const Run& run : chunking.runs(chunk, lengths[which])) {
        const Count count = run.positions.size();
        const Count block = std::min(lengths[which], count);
        results.push_back({which, run.positions.end, std::vector<float>(math::divide_up(count, block))});
        std::vector<float>& absmax = results.back().absmax;
        lane.queue().block_absmax(values.slice(run.positions.begin - window.begin, count), block,
                                  lane.receive(absmax.data(), absmax.size()));
        lane.finish();
      }
    }
    execution.advance(chunking.range(chunk).size());

    return [&, results = std::move(results)]() mutable {
      for (auto& [which, end, absmax] : results) {
        absmax.front() = std::max(absmax.front(), open_block[which]);
        const bool closes_block = end % lengths[which] == 0 || end == scanned.size();
        open_block[which] = closes_block ? 0.0F : absmax.front();
        if (closes_block) consume(which, absmax);
      }
    };
  });
}

}  // namespace quantscope
