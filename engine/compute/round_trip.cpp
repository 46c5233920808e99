#include "engine/compute/round_trip.h"

namespace quantscope {
namespace {

void quantize_and_restore(const Values& values, const math::Coding& coding, Lane& lane, RoundTrip& trip) {
  const auto codes = lane.host_array<std::uint8_t>(math::code_bytes(coding.family, values.count));
  const auto scales = lane.host_array<float>(math::divide_up(values.count, coding.block));
  const auto restored = lane.host_array<float>(values.count);
  std::uint8_t* backend_codes = lane.receive(codes.data(), codes.size());
  float* backend_scales = lane.receive(scales.data(), scales.size());
  lane.queue().quantize(lane.send(values), coding, backend_codes, backend_scales);
  lane.queue().restore(backend_codes, backend_scales, coding, values.count, DType::f32,
                       lane.receive(restored.data(), restored.size()));
  lane.finish();
  trip.codes = codes;
  trip.restored = restored;
}

}  // namespace

void stream_round_trip(const TensorView& view, const Quantizer* quantizer, Execution& execution,
                       const RoundTripVisitor& visit, const RangeFilter& wanted) {
  const Chunking chunking(view, execution.backend());
  const Count block = quantizer != nullptr ? quantizer->coding.block : 1;
  execution.run_on_lanes(chunking.chunks(), [&](Count chunk, Lane& lane) -> Execution::Merge {
    std::vector<Execution::Merge> merges;
    for (const Run& run : chunking.runs(chunk, block)) {
      if (wanted && !wanted(run.positions)) continue;
      const Lane::Scope scope(lane);
      const Values values = lane.read(view, run.positions, execution.stop_token());
      RoundTrip trip{.first = run.positions.begin, .original = lane.as_floats(values)};
      if (quantizer != nullptr) quantize_and_restore(values, quantizer->coding_for(run, lane), lane, trip);
      merges.push_back(visit(trip));
    }
    execution.advance(chunking.range(chunk).size());
    return [merges = std::move(merges)] {
      for (const Execution::Merge& merge : merges) merge();
    };
  });
}

}  // namespace quantscope
