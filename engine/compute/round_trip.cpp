#include "engine/compute/round_trip.h"

#include <algorithm>

namespace quantscope {
namespace {

void quantize_and_restore(const Values& values, const math::Coding& coding, Lane& lane, RoundTrip& trip) {
  const auto codes = lane.host_array<std::uint8_t>(kernel_code_bytes(coding, values.count));
  const auto scales = lane.host_array<std::uint8_t>(math::divide_up(values.count, coding.block) *
                                                    math::bytes_per_scale(coding));
  const auto restored = lane.host_array<float>(values.count);
  std::uint8_t* backend_codes = lane.receive(codes.data(), codes.size());
  std::uint8_t* backend_scales = lane.receive(scales.data(), scales.size());
  lane.queue().quantize(lane.send(values), coding, backend_codes, backend_scales);
  lane.queue().restore(backend_codes, backend_scales, coding, values.count, DType::f32,
                       lane.receive(restored.data(), restored.size()));
  lane.finish();
  trip.codes = codes;
  trip.scales = scales;
  trip.restored = restored;
}

// `all` holds the values from the position `first` on.
Execution::Merge visit_run(const Values& all, Count first, const Run& run, const Quantizer* quantizer,
                           Lane& lane, const RoundTripVisitor& visit) {
  const Lane::Scope scope(lane);
  const Values values = all.slice(run.positions.begin - first, run.positions.size());
  RoundTrip trip{.first = run.positions.begin, .original = lane.as_floats(values)};
  if (quantizer != nullptr)
    quantize_and_restore(values, quantizer->coding_for(run, values, lane), lane, trip);
  return visit(trip);
}

}  // namespace

void stream_round_trip(const TensorView& view, const Quantizer* quantizer, Execution& execution,
                       const RoundTripVisitor& visit, const RangeFilter& wanted) {
  const Chunking chunking(view, execution.backend());
  const Blocks blocks = quantizer != nullptr ? quantizer->blocks : Blocks();
  execution.run_on_lanes(chunking.chunks(), [&](Count chunk, Lane& lane) -> Execution::Merge {
    std::vector<Run> runs = chunking.runs(chunk, blocks);
    std::erase_if(runs, [&](const Run& run) { return wanted && !wanted(run.positions); });
    const Range window =
        runs.empty() ? Range() : Range{runs.front().positions.begin, runs.back().positions.end};
    const Values all = runs.empty() ? Values() : lane.read(view, window, execution.stop_token());
    std::vector<Execution::Merge> merges;
    merges.reserve(runs.size());
    for (const Run& run : runs) merges.push_back(visit_run(all, window.begin, run, quantizer, lane, visit));
    execution.advance(chunking.range(chunk).size());
    return Execution::in_turn(std::move(merges));
  });
}

void stream_round_trips(
    const TensorView& view, const std::vector<Quantizer>& quantizers, Execution& execution,
    const std::function<Execution::Merge(std::size_t quantizer, const RoundTrip&)>& visit) {
  const Chunking chunking(view, execution.backend());
  std::vector<Blocks> blocks(quantizers.size());
  std::ranges::transform(quantizers, blocks.begin(), &Quantizer::blocks);
  execution.run_on_lanes(chunking.chunks(), [&](Count chunk, Lane& lane) -> Execution::Merge {
    const Range window = chunking.window(chunk, blocks);
    const Values all = lane.read(view, window, execution.stop_token());
    std::vector<Execution::Merge> merges;
    for (std::size_t i = 0; i < quantizers.size(); ++i) {
      execution.check_stop();
      for (const Run& run : chunking.runs(chunk, blocks[i]))
        merges.push_back(
            visit_run(all, window.begin, run, &quantizers[i], lane, std::bind_front(std::cref(visit), i)));
    }
    execution.advance(chunking.range(chunk).size());
    return Execution::in_turn(std::move(merges));
  });
}

}  // namespace quantscope
