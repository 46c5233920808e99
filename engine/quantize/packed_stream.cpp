#include "engine/quantize/packed_stream.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "engine/backends/cpu/cpu_backend.h"
#include "engine/core/error.h"
#include "engine/formats/packed_tensor.h"
#include "engine/math/codes.h"
#include "engine/quantize/round_trip.h"
#include "engine/quantize/tight_codes.h"

namespace quantscope {
namespace {

constexpr Count kPackedPiece = Count{1} << 16U;

void pad_last_block(const math::Coding& coding, Range bytes, const ByteSink& codes) {
  const int zero = coding.codebook.zero_code;
  const std::vector<std::uint8_t> zeros(kPackedPiece, math::pack_nibbles(zero, zero, coding.nibbles));
  for (; !bytes.empty(); bytes.begin += kPackedPiece)
    codes(bytes.begin, std::span(zeros).first(std::min(kPackedPiece, bytes.size())));
}

}  // namespace

PackedSizes packed_sizes(const Format& format, Count rows, Count columns) {
  const PackedTensor shape{format, rows, columns};
  const Count rest =
      stored_size(format, shape.elements(), columns).total() - shape.code_bytes() - shape.scale_bytes();
  return {shape.code_bytes(), shape.scale_bytes(), rest / sizeof(float)};
}

std::vector<float> constants_of(const PackedTensor& packed) {
  std::vector<float> constants = packed.levels;
  if (packed.format.has_tensor_scale()) constants.push_back(packed.tensor_scale);
  if (packed.format.is_double_quantized()) constants.push_back(packed.scale_offset);
  std::ranges::copy(packed.group_absmax, std::back_inserter(constants));
  return constants;
}

Count stream_packed(const TensorView& view, const Format& format, const PackedSink& sink,
                    Execution& execution) {
  using Piece = std::vector<std::uint8_t>;
  const Quantizer quantizer = std::move(prepare_quantizers(view, {{format}}, execution).front());
  const math::Coding& coding = quantizer.coding;
  const bool is_tight = is_packed_tightly(coding);
  std::uint8_t last_byte = 0;
  Count underflows = 0;
  stream_round_trip(view, &quantizer, execution, [&](const RoundTrip& trip) -> Execution::Merge {
    if (!std::ranges::all_of(trip.original, [](float value) { return std::isfinite(value); })) {
      throw Error(fmt::format(
          "tensor '{}' has non-finite values, which {} cannot hold; plan or export again with --keep for it",
          view.info().name, format.spec));
    }
    const Count first = trip.first;
    return [&, first, found = count_underflows(trip, format, quantizer.blocks),
            own_scales = Piece(trip.scales.begin(), trip.scales.end()),
            own_codes = is_tight ? tighten(trip.codes.data(), coding, {first, first + trip.original.size()})
                                 : Piece(trip.codes.begin(), trip.codes.end())]() mutable {
      if (is_tight && first * coding.bits % 8 != 0) own_codes.front() |= last_byte;
      last_byte = own_codes.back();
      underflows += found;
      send(sink.codes, is_tight ? first * coding.bits / 8 : kernel_code_bytes(coding, first), own_codes);
      send(sink.scales, quantizer.blocks.index_at(first) * math::bytes_per_scale(coding), own_scales);
    };
  });
  if (format.pads_last_block()) {
    pad_last_block(coding,
                   {kernel_code_bytes(coding, view.size()),
                    packed_sizes(format, view.rows(), view.columns()).code_bytes},
                   sink.codes);
  }
  PackedTensor constants{.format = format};
  quantizer.copy_constants(constants);
  send(sink.constants, 0, constants_of(constants));
  return underflows;
}

PackedReader::PackedReader(const Format& format, Count rows, Count columns, std::span<const float> constants,
                           ByteSource codes, ByteSource scales)
    : quantizer_{{format.coding()}, format.blocks(rows * columns, columns)},
      elements_(rows * columns),
      codes_(std::move(codes)),
      scales_(std::move(scales)) {
  math::CodingArgs& coding = quantizer_.coding;
  const float* next = constants.data();
  if (format.has_tensor_scale()) coding.tensor_scale = *next++;
  if (format.has_fitted_levels()) {
    for (float& level : coding.codebook.levels) level = *next++;
  }
  if (format.is_double_quantized()) coding.scale_offset = *next++;
  quantizer_.group_absmax.assign(next, constants.data() + constants.size());
}

// Returns the first run that must be decoded for these positions: whole blocks, or a part of a long block
// that begins on a byte boundary.
Run PackedReader::first_run(Range positions) const {
  constexpr Count kLongBlock = 1024;
  const Blocks& blocks = quantizer_.blocks;
  const Count block = blocks.index_at(positions.begin);
  const Count begin = blocks.begin_of(block);
  const Count reach = std::min(positions.end, positions.begin + kPackedPiece);
  if (blocks.length() > kLongBlock)
    return {{begin + (positions.begin - begin) / 8 * 8, std::min(reach, blocks.begin_of(block + 1))}, block};
  return {{begin,
           std::min({blocks.begin_of(blocks.begun_before(reach)), blocks.regular_until(begin), elements_})},
          block};
}

const std::uint8_t* PackedReader::read_slots(Range positions, WorkerQueue& worker) const {
  const math::Coding& coding = quantizer_.coding;
  std::uint8_t* slots = worker.host_array<std::uint8_t>(kernel_code_bytes(coding, positions.size())).data();
  if (!is_packed_tightly(coding)) {
    const Count offset = kernel_code_bytes(coding, positions.begin);
    codes_({offset, offset + kernel_code_bytes(coding, positions.size())}, slots);
    return slots;
  }
  const Count skipped = positions.begin / 8 * 8;  // eight codes fill whole bytes
  const Range bytes{skipped / 8 * coding.bits, math::divide_up(positions.end * coding.bits, 8)};
  std::uint8_t* stream = worker.host_array<std::uint8_t>(bytes.size()).data();
  codes_(bytes, stream);
  loosen(stream, coding, {positions.begin - skipped, positions.end - skipped}, slots);
  return slots;
}

void PackedReader::read(Range positions, DType dtype, void* out) const {
  const Count value_size = size_of(dtype);
  const Count per_scale = math::bytes_per_scale(quantizer_.coding);
  // A queue is a large aligned block. With a new one for each read, small results settle in the freed blocks,
  // and the heap grows by a block for each tensor.
  thread_local WorkerQueue worker(cpu_backend());
  for (auto* next = static_cast<std::byte*>(out); !positions.empty();) {
    const WorkerQueue::Scope scope(worker);
    const Run run = first_run(positions);
    const Range scale_bytes{run.first_block * per_scale,
                            quantizer_.blocks.begun_before(run.positions.end) * per_scale};
    std::uint8_t* scales = worker.host_array<std::uint8_t>(scale_bytes.size()).data();
    if (!scale_bytes.empty()) scales_(scale_bytes, scales);
    std::byte* values = worker.host_array<std::byte>(run.positions.size() * value_size).data();
    worker.queue().restore(read_slots(run.positions, worker), scales, quantizer_.decoding_for(run, worker),
                           run.positions.size(), dtype, values);
    worker.finish();
    const Count taken = std::min(run.positions.end, positions.end) - positions.begin;
    std::memcpy(next, values + (positions.begin - run.positions.begin) * value_size, taken * value_size);
    next += taken * value_size;
    positions.begin += taken;
  }
}

}  // namespace quantscope
