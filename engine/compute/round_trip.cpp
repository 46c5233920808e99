#include "engine/compute/round_trip.h"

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

}  // namespace

void stream_round_trip(const TensorView& view, const Quantizer* quantizer, Execution& execution,
                       const RoundTripVisitor& visit, const RangeFilter& wanted) {
  const Chunking chunking(view, execution.backend());
  const Blocks blocks = quantizer != nullptr ? quantizer->blocks : Blocks();
  execution.run_on_lanes(chunking.chunks(), [&](Count chunk, Lane& lane) -> Execution::Merge {
    std::vector<Execution::Merge> merges;
    std::vector<Run> runs = chunking.runs(chunk, blocks);
    std::erase_if(runs, [&](const Run& run) { return wanted && !wanted(run.positions); });
    const Range window =
        runs.empty() ? Range() : Range{runs.front().positions.begin, runs.back().positions.end};
    const Values all = runs.empty() ? Values() : lane.read(view, window, execution.stop_token());
    for (const Run& run : runs) {
      const Lane::Scope scope(lane);
      const Values values = all.slice(run.positions.begin - window.begin, run.positions.size());
      RoundTrip trip{.first = run.positions.begin, .original = lane.as_floats(values)};
      if (quantizer != nullptr)
        quantize_and_restore(values, quantizer->coding_for(run, values, lane), lane, trip);
      merges.push_back(visit(trip));
    }
    execution.advance(chunking.range(chunk).size());
    return Execution::in_turn(std::move(merges));
  });
}

}  // namespace quantscope
