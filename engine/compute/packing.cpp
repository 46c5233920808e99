#include "engine/compute/packing.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/compute/quantizer.h"
#include "engine/core/error.h"
#include "engine/math/codes.h"

namespace quantscope {
namespace {

// The bytes of a packed tensor that belong to one run.
struct RunBytes {
  Range codes;
  Range scales;
};

RunBytes bytes_of(const Run& run, const math::Coding& coding) {
  const Count per_scale = math::bytes_per_scale(coding.storage);
  return {{math::code_bytes(coding.family, run.positions.begin),
           math::code_bytes(coding.family, run.positions.end)},
          {run.first_block * per_scale, math::divide_up(run.positions.end, coding.block) * per_scale}};
}

}  // namespace

PackedTensor quantize(const TensorView& view, const Format& format, Execution& execution) {
  PackedTensor packed;
  quantize_into(packed, view, format, execution);
  return packed;
}

void quantize_into(PackedTensor& packed, const TensorView& view, const Format& format, Execution& execution) {
  if (view.size() == 0 && format.coding.family == math::Family::codebook) {
    throw Error(
        fmt::format("tensor '{}' is empty, and cannot be packed as {}", view.info().name, format.spec));
  }
  const StoredSize size = stored_size(format, view.size(), view.columns());
  packed.format = format;
  packed.rows = view.rows();
  packed.columns = view.columns();
  packed.codes.resize(size.code_bytes);
  packed.scales.resize(size.scale_bytes);
  packed.group_absmax.clear();
  if (view.size() == 0) return;

  const std::vector<Trial> trials = {{format}};
  const Count passes = passes_needed(view, trials, execution.backend());
  execution.expect(view.size() * passes);
  const Quantizer quantizer = std::move(prepare_quantizers(view, trials, execution).front());
  const math::Coding& coding = quantizer.coding;
  packed.group_absmax = quantizer.group_absmax;
  packed.scale_offset = coding.scale_offset;
  const int zero = coding.codebook.zero_code;
  std::fill(packed.codes.begin() + static_cast<std::ptrdiff_t>(math::code_bytes(coding.family, view.size())),
            packed.codes.end(), math::pack_nibbles(zero, zero, coding.nibbles));

  const Chunking chunking(view, execution.backend());
  // In memory, the end of a first pass is still in the cache.
  const bool backwards = view.resident() != nullptr && passes > 1;
  execution.run_on_lanes(chunking.chunks(), [&](Count task, Lane& lane) {
    const Count chunk = backwards ? chunking.chunks() - 1 - task : task;
    for (const Run& run : chunking.runs(chunk, coding.block)) {
      const auto [codes, scales] = bytes_of(run, coding);
      // Every part of a long block gives the same scale; only the first one stores it.
      std::uint8_t* scale_target = run.positions.begin % coding.block == 0
                                       ? &packed.scales[scales.begin]
                                       : lane.host_array<std::uint8_t>(scales.size()).data();
      const Values values = lane.send(lane.read(view, run.positions, execution.stop_token()));
      lane.queue().quantize(values, quantizer.coding_for(run, lane),
                            lane.receive(&packed.codes[codes.begin], codes.size()),
                            lane.receive(scale_target, scales.size()));
    }
    lane.finish();
    execution.advance(chunking.range(chunk).size());
    return Execution::Merge();
  });
}

void restore(const PackedTensor& packed, DType dtype, void* out, Count out_bytes, Execution& execution) {
  packed.validate();
  const Count value_size = size_of(dtype);
  if (out_bytes < packed.elements() * value_size) {
    throw Error(fmt::format("the buffer for restored values is too short: expected {} bytes, got {}",
                            packed.elements() * value_size, out_bytes));
  }
  Quantizer quantizer{.coding = packed.format.coding, .group_absmax = packed.group_absmax};
  quantizer.coding.block = packed.format.block_length(packed.elements(), packed.columns);
  quantizer.coding.scale_offset = packed.scale_offset;

  const Chunking chunking(packed.elements(), execution.backend().chunk_values());
  execution.expect(packed.elements());
  execution.run_on_lanes(chunking.chunks(), [&](Count chunk, Lane& lane) {
    for (const Run& run : chunking.runs(chunk, quantizer.coding.block)) {
      const auto [codes, scales] = bytes_of(run, quantizer.coding);
      const Count count = run.positions.size();
      lane.queue().restore(
          lane.send(&packed.codes[codes.begin], codes.size()),
          lane.send(&packed.scales[scales.begin], scales.size()), quantizer.coding_for(run, lane), count,
          dtype,
          lane.receive(static_cast<std::byte*>(out) + run.positions.begin * value_size, count * value_size));
    }
    lane.finish();
    execution.advance(chunking.range(chunk).size());
    return Execution::Merge();
  });
}

}  // namespace quantscope
