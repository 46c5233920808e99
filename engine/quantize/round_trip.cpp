#include "engine/quantize/round_trip.h"

#include <algorithm>
#include <cmath>

#include "engine/quantize/rotation.h"

namespace quantscope {
namespace {

void quantize_and_restore(const Values& values, const math::CodingArgs& coding, WorkerQueue& worker,
                          RoundTrip& trip) {
  const auto codes = worker.host_array<std::uint8_t>(kernel_code_bytes(coding, values.count));
  const auto scales =
      worker.host_array<std::uint8_t>(math::blocks_in(coding, values.count) * math::bytes_per_scale(coding));
  const auto restored = worker.host_array<float>(values.count);
  std::uint8_t* backend_codes = worker.receive(codes.data(), codes.size());
  std::uint8_t* backend_scales = worker.receive(scales.data(), scales.size());
  worker.queue().quantize(worker.send(values), coding, backend_codes, backend_scales);
  worker.queue().restore(backend_codes, backend_scales, coding, values.count, DType::f32,
                         worker.receive(restored.data(), restored.size()));
  worker.finish();
  trip.codes = codes;
  trip.scales = scales;
  trip.restored = restored;
}

// Codes the view's values as they are, whether or not the quantizer rotates.
void restore_blocks(const TensorView& view, const Quantizer& quantizer, Range positions, float* out,
                    WorkerQueue& worker) {
  const WorkerQueue::Scope scope(worker);
  const Blocks& blocks = quantizer.blocks;
  const bool are_long = !quantizer.long_block_extents.empty();
  const Range window =
      are_long ? positions
               : Range{blocks.begin_of(blocks.index_at(positions.begin)),
                       std::min(blocks.begin_of(blocks.begun_before(positions.end)), view.size())};
  const Values all = worker.read(view, window, {});
  for (const Run& run : runs_on(worker.backend(), window, blocks, are_long)) {
    const WorkerQueue::Scope of_run(worker);
    const Values values = all.slice(run.positions.begin - window.begin, run.positions.size());
    RoundTrip trip;
    quantize_and_restore(values, quantizer.coding_for(run, values, worker), worker, trip);
    const Range own{std::max(run.positions.begin, positions.begin),
                    std::min(run.positions.end, positions.end)};
    std::copy_n(&trip.restored[own.begin - run.positions.begin], own.size(),
                out + (own.begin - positions.begin));
  }
}

// Returns the restored values of a quantizer that rotates, in the worker's memory.
std::span<const float> rotated_back(const Quantizer& quantizer, Range positions, WorkerQueue& worker) {
  const Range whole = quantizer.rotated->runs_around(positions);
  const std::span<float> restored = worker.host_array<float>(whole.size());
  restore_blocks(quantizer.rotated->view(), quantizer, whole, restored.data(), worker);
  rotate_runs(restored, quantizer.rotated->length());
  return restored.subspan(positions.begin - whole.begin, positions.size());
}

// `all` holds the values from the position `first` on.
Execution::Merge visit_run(const Values& all, Count first, const Run& run, const Quantizer* quantizer,
                           WorkerQueue& worker, const RoundTripVisitor& visit) {
  const WorkerQueue::Scope scope(worker);
  Values values = all.slice(run.positions.begin - first, run.positions.size());
  RoundTrip trip{.first = run.positions.begin, .original = worker.as_floats(values)};
  if (quantizer == nullptr) return visit(trip);
  if (quantizer->rotated) values = worker.read(quantizer->rotated->view(), run.positions, {});
  quantize_and_restore(values, quantizer->coding_for(run, values, worker), worker, trip);
  if (quantizer->rotated) trip.restored = rotated_back(*quantizer, run.positions, worker);
  return visit(trip);
}

}  // namespace

Count count_underflows(const RoundTrip& trip, const Format& format, const Blocks& blocks) {
  if (!format.has_narrow_scales()) return 0;
  const auto is_nonzero = [](float value) { return std::isfinite(value) && value != 0; };
  Count found = 0;
  for (Count first = 0, block = blocks.index_at(trip.first); first < trip.original.size();) {
    const Count count = std::min<Count>(blocks.begin_of(++block) - trip.first, trip.original.size()) - first;
    if (std::ranges::none_of(trip.restored.subspan(first, count), is_nonzero) &&
        std::ranges::any_of(trip.original.subspan(first, count), is_nonzero))
      ++found;
    first += count;
  }
  return found;
}

void stream_round_trip(const TensorView& view, const Quantizer* quantizer, Execution& execution,
                       const RoundTripVisitor& visit, const RangeFilter& wanted) {
  const Chunking chunking(view, execution.backend());
  const Blocks blocks = quantizer != nullptr ? quantizer->blocks : Blocks();
  execution.run_on_workers(chunking.chunks(), [&](Count chunk, WorkerQueue& worker) -> Execution::Merge {
    std::vector<Run> runs = chunking.runs(chunk, blocks, worker.backend());
    std::erase_if(runs, [&](const Run& run) { return wanted && !wanted(run.positions); });
    const Range window =
        runs.empty() ? Range() : Range{runs.front().positions.begin, runs.back().positions.end};
    const Values all = runs.empty() ? Values() : worker.read(view, window, execution.stop_token());
    std::vector<Execution::Merge> merges;
    merges.reserve(runs.size());
    for (const Run& run : runs) merges.push_back(visit_run(all, window.begin, run, quantizer, worker, visit));
    execution.advance(chunking.range(chunk).size());
    return Execution::in_turn(std::move(merges));
  });
}

void restore_positions(const TensorView& view, const Quantizer* quantizer, Range positions, float* out,
                       WorkerQueue& worker) {
  const WorkerQueue::Scope scope(worker);
  if (quantizer == nullptr) return convert_to_float(worker.read(view, positions, {}), out);
  if (!quantizer->rotated) return restore_blocks(view, *quantizer, positions, out, worker);
  std::ranges::copy(rotated_back(*quantizer, positions, worker), out);
}

void stream_round_trips(
    const TensorView& view, const std::vector<Quantizer>& quantizers, Execution& execution,
    const std::function<Execution::Merge(std::size_t quantizer, const RoundTrip&)>& visit) {
  const Chunking chunking(view, execution.backend());
  std::vector<Blocks> blocks(quantizers.size());
  std::ranges::transform(quantizers, blocks.begin(), &Quantizer::blocks);
  execution.run_on_workers(chunking.chunks(), [&](Count chunk, WorkerQueue& worker) -> Execution::Merge {
    const Range window = chunking.window(chunk, blocks);
    const Values all = worker.read(view, window, execution.stop_token());
    std::vector<Execution::Merge> merges;
    for (std::size_t i = 0; i < quantizers.size(); ++i) {
      execution.check_stop();
      for (const Run& run : chunking.runs(chunk, blocks[i], worker.backend()))
        merges.push_back(
            visit_run(all, window.begin, run, &quantizers[i], worker, std::bind_front(std::cref(visit), i)));
    }
    execution.advance(chunking.range(chunk).size());
    return Execution::in_turn(std::move(merges));
  });
}

}  // namespace quantscope
