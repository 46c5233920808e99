#include "engine/quantize/packing.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/error.h"
#include "engine/math/codes.h"
#include "engine/quantize/quantizer.h"
#include "engine/quantize/tight_codes.h"

namespace quantscope {
namespace {

// The bytes of a packed tensor that belong to one run.
struct RunBytes {
  Range codes;
  Range scales;
};

// The range of codes is that of a kernel's slots, before any tight packing.
RunBytes bytes_of(const Run& run, const Quantizer& quantizer) {
  const math::Coding& coding = quantizer.coding;
  const Count per_scale = math::bytes_per_scale(coding);
  return {{kernel_code_bytes(coding, run.positions.begin), kernel_code_bytes(coding, run.positions.end)},
          {run.first_block * per_scale, quantizer.blocks.begun_before(run.positions.end) * per_scale}};
}

// Returns the part of the work that must run in the order of the runs.
Execution::Merge pack_run(const Values& values, const Run& run, const Quantizer& quantizer,
                          WorkerQueue& worker, PackedTensor& packed) {
  const math::Coding& coding = quantizer.coding;
  const auto [codes, scales] = bytes_of(run, quantizer);
  std::uint8_t* code_target = is_packed_tightly(coding) ? worker.host_array<std::uint8_t>(codes.size()).data()
                                                        : &packed.codes[codes.begin];
  // Every part of a long block gives the same scale; only the first one stores it.
  std::uint8_t* scale_target = quantizer.blocks.is_boundary(run.positions.begin)
                                   ? packed.scales.data() + scales.begin
                                   : worker.host_array<std::uint8_t>(scales.size()).data();
  worker.queue().quantize(values, quantizer.coding_for(run, values, worker),
                          worker.receive(code_target, codes.size()),
                          worker.receive(scale_target, scales.size()));
  worker.finish();
  if (!is_packed_tightly(coding)) return {};
  // Two runs may share a byte.
  return [target = &packed.codes[run.positions.begin * coding.bits / 8],
          bytes = tighten(code_target, coding, run.positions)] {
    std::transform(bytes.begin(), bytes.end(), target, target, std::bit_or<std::uint8_t>());
  };
}

}  // namespace

PackedTensor quantize(const TensorView& view, const Format& format, Execution& execution) {
  PackedTensor packed;
  quantize_into(packed, view, format, execution);
  return packed;
}

void quantize_into(PackedTensor& packed, const TensorView& view, const Format& format, Execution& execution) {
  if (view.size() == 0 && format.coding().family == math::Family::codebook) {
    throw Error(
        fmt::format("tensor '{}' is empty, and cannot be packed as {}", view.info().name, format.spec));
  }
  if (format.rotation > 1) throw Error(unpackable(format));
  packed.format = format;
  packed.rows = view.rows();
  packed.columns = view.columns();
  packed.codes.resize(packed.code_bytes());
  packed.scales.resize(packed.scale_bytes());
  packed.group_absmax.clear();
  packed.levels.clear();
  if (view.size() == 0) return;

  const std::vector<Trial> trials = {{format}};
  const Count passes = passes_needed(view, trials, execution.backend());
  execution.expect(view.size() * passes);
  const Quantizer quantizer = std::move(prepare_quantizers(view, trials, execution).front());
  const math::CodingArgs& coding = quantizer.coding;
  quantizer.copy_constants(packed);
  const int zero = coding.codebook.zero_code;
  if (is_packed_tightly(coding)) {
    std::ranges::fill(packed.codes, 0);
  } else {
    std::fill(packed.codes.begin() + static_cast<std::ptrdiff_t>(kernel_code_bytes(coding, view.size())),
              packed.codes.end(), math::pack_nibbles(zero, zero, coding.nibbles));
  }

  const Chunking chunking(view, execution.backend());
  // After an earlier pass over a tensor in memory, its end is still in the cache, so this pass starts there.
  const bool backwards = view.resident() != nullptr && passes > 1;
  execution.run_on_workers(chunking.chunks(), [&](Count task, WorkerQueue& worker) -> Execution::Merge {
    const Count chunk = backwards ? chunking.chunks() - 1 - task : task;
    execution.advance(chunking.range(chunk).size());
    const Range window = chunking.range(chunk, quantizer.blocks);
    if (window.empty()) return {};
    const Values values = worker.send(worker.read(view, window, execution.stop_token()));
    std::vector<Execution::Merge> merges;
    for (const Run& run : chunking.runs(chunk, quantizer.blocks, worker.backend())) {
      const WorkerQueue::Scope scope(worker);
      merges.push_back(pack_run(values.slice(run.positions.begin - window.begin, run.positions.size()), run,
                                quantizer, worker, packed));
    }
    return Execution::in_turn(std::move(merges));
  });
}

void restore(const PackedTensor& packed, DType dtype, void* out, Count out_bytes, Execution& execution) {
  packed.validate();
  const Count value_size = size_of(dtype);
  if (out_bytes < packed.elements() * value_size) {
    throw Error(fmt::format("the buffer for restored values is too short: expected {} bytes, got {}",
                            packed.elements() * value_size, out_bytes));
  }
  Quantizer quantizer{.coding = {packed.format.coding()},
                      .blocks = packed.format.blocks(packed.elements(), packed.columns),
                      .group_absmax = packed.group_absmax};
  math::CodingArgs& coding = quantizer.coding;
  coding.scale_offset = packed.scale_offset;
  coding.tensor_scale = packed.tensor_scale;
  std::ranges::copy(packed.levels, coding.codebook.levels);

  const Chunking chunking(packed.elements(), execution.backend().chunk_values());
  execution.expect(packed.elements());
  execution.run_on_workers(chunking.chunks(), [&](Count chunk, WorkerQueue& worker) {
    for (const Run& run : chunking.runs(chunk, quantizer.blocks, worker.backend())) {
      const WorkerQueue::Scope scope(worker);
      const auto [codes, scales] = bytes_of(run, quantizer);
      const Count count = run.positions.size();
      std::uint8_t* loosened =
          is_packed_tightly(coding) ? worker.host_array<std::uint8_t>(codes.size()).data() : nullptr;
      if (loosened != nullptr) loosen(packed.codes.data(), coding, run.positions, loosened);
      worker.queue().restore(
          worker.send(loosened != nullptr ? loosened : &packed.codes[codes.begin], codes.size()),
          worker.send(packed.scales.data() + scales.begin, scales.size()),
          quantizer.decoding_for(run, worker), count, dtype,
          worker.receive(static_cast<std::byte*>(out) + run.positions.begin * value_size,
                         count * value_size));
      worker.finish();
    }
    execution.advance(chunking.range(chunk).size());
    return Execution::Merge();
  });
}

}  // namespace quantscope
