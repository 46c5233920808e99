// GPTQ's and AWQ's weights. Both keep integer codes in `qweight`, with `scales` and `qzeros` for groups of
// inputs, and both store every array with the outputs last. GPTQ packs codes along the inputs, and AWQ along
// the outputs.
#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include <vector>

#include "engine/checkpoints/layouts/packed_weights.h"
#include "engine/checkpoints/layouts/transposed_reader.h"
#include "engine/math/coding.h"

namespace quantscope {
namespace {

// The output whose code is in each nibble of one of AWQ's words.
constexpr std::array<unsigned, 8> kAwqOutputs = {0, 2, 4, 6, 1, 3, 5, 7};

// Exchanges the high parts of each word with the low parts of the word that lies `Apart` further on.
template <unsigned Apart>
void exchange_parts(std::array<std::uint32_t, 8>& square, std::uint32_t low_parts) {
  for (unsigned pair = 0; pair < 4; ++pair) {
    const unsigned upper = pair / Apart * 2 * Apart + pair % Apart;
    const std::uint32_t difference = ((square[upper] >> (4 * Apart)) ^ square[upper + Apart]) & low_parts;
    square[upper] ^= difference << (4 * Apart);
    square[upper + Apart] ^= difference;
  }
}

// Each column of the eight rows of `width` words is a square of nibbles. It becomes the words of eight
// outputs.
void transpose_nibbles(const std::uint32_t* __restrict rows, Count pitch, Count width,
                       std::uint32_t* __restrict outputs) {
  for (Count column = 0; column < width; ++column) {
    std::array<std::uint32_t, 8> square{};
    for (Count row = 0; row < 8; ++row) square[row] = rows[row * pitch + column];
    exchange_parts<4>(square, 0x0000FFFFU);
    exchange_parts<2>(square, 0x00FF00FFU);
    exchange_parts<1>(square, 0x0F0F0F0FU);
    for (Count nibble = 0; nibble < 8; ++nibble) outputs[8 * column + kAwqOutputs[nibble]] = square[nibble];
  }
}

// Takes the bytes of AWQ's [inputs, outputs / 8] words, and reads the [inputs / 8, outputs] words in which
// GPTQ would hold the same codes.
RangeReader repacked_as_gptq(RangeReader bytes, Count inputs, Count outputs) {
  return [bytes = std::move(bytes), inputs, outputs](Range words, void* out) {
    constexpr Count kShortGap = 512;  // words
    const Count stored_width = outputs / 8;
    thread_local std::vector<std::uint32_t> squares;
    for (auto* next = static_cast<std::uint32_t*>(out); !words.empty();) {
      const Count first_input = words.begin / outputs * 8;
      const Count rows = std::min<Count>(8, inputs - first_input);
      const Range wanted{words.begin % outputs, std::min(outputs, words.begin % outputs + words.size())};
      const Count width = math::divide_up(wanted.end, Count{8}) - wanted.begin / 8;
      // Copying a short gap between two rows costs less than another call of the operating system.
      const bool is_one_read = stored_width - width <= kShortGap;
      const Count pitch = is_one_read ? stored_width : width;
      squares.resize(8 * pitch);
      std::fill(squares.data() + rows * pitch, squares.data() + 8 * pitch, 0);
      const Count rows_at_once = is_one_read ? rows : 1;
      for (Count row = 0; row < rows; row += rows_at_once) {
        const Count start = (first_input + row) * stored_width + wanted.begin / 8;
        bytes({4 * start, 4 * (start + (rows_at_once - 1) * pitch + width)}, &squares[row * pitch]);
      }
      if (wanted.size() == 8 * width) {
        transpose_nibbles(squares.data(), pitch, width, next);
      } else {
        std::vector<std::uint32_t> whole(8 * width);
        transpose_nibbles(squares.data(), pitch, width, whole.data());
        std::copy_n(&whole[wanted.begin % 8], wanted.size(), next);
      }
      next += wanted.size();
      words.begin += wanted.size();
    }
  };
}

// Reads the levels of AWQ's codes in the order of their outputs.
RangeReader awq_level_reader(RangeReader bytes) {
  RangeReader ordered_words = [bytes = std::move(bytes)](Range words, void* out) {
    bytes({4 * words.begin, 4 * words.end}, out);
    for (std::uint32_t& word : std::span(static_cast<std::uint32_t*>(out), words.size())) {
      const std::uint32_t stored = std::exchange(word, 0);
      for (unsigned nibble = 0; nibble < 8; ++nibble)
        word |= ((stored >> (4 * nibble)) & 0xFU) << (4 * kAwqOutputs[nibble]);
    }
  };
  return bit_stream_reader(bytes_of_values(std::move(ordered_words), 4), {integer_levels(4)});
}

// The arrays that both layouts have. The readers deliver them with the outputs first.
struct GroupArrays {
  const StoredTensor& scales;
  const StoredTensor* zeros;
  Count groups;
  Count outputs;

  // `words` reads the codes as GPTQ stores them, and `zero_points` reads levels, group by group.
  RangeReader decoded(PackedWeight& weight, RangeReader words, unsigned bits, RangeReader zero_points,
                      RangeReader group_of_input = {}) const {
    const Count inputs = weight.info.shape[1];
    const Count row_words = math::divide_up(inputs * bits, Count{32});
    const Shape stated = {weight.config().quantization.count("group_size")};
    return scaled_reader(
        bit_stream_reader(bytes_of_values(transposed_reader(std::move(words), row_words, outputs), 4),
                          {integer_levels(bits), inputs, 4 * row_words}),
        {.shape = weight.info.shape,
         .block = weight.block_for({outputs, groups}, {stated}),
         .scales = transposed_reader(float_reader(scales), groups, outputs),
         .zero_points = transposed_reader(std::move(zero_points), groups, outputs),
         .block_of_column = std::move(group_of_input),
         .file = scales.file});
  }
};

RangeReader decode_awq(PackedWeight& weight, const GroupArrays& arrays) {
  const Count inputs = weight.codes().info.shape[0];
  weight.name_as("weight", "awq-int4");
  weight.set_shape({arrays.outputs, inputs});
  const StoredTensor& zeros =
      PackedWeight::require(arrays.zeros, "zero points", {arrays.groups, arrays.outputs / 8}, "i32");
  return arrays.decoded(weight, repacked_as_gptq(byte_reader(weight.codes()), inputs, arrays.outputs), 4,
                        awq_level_reader(byte_reader(zeros)));
}

// The first version of GPTQ's format stores each zero point less one.
int stored_zero_shift(const QuantizationConfig& config) {
  if (config.method().find("auto-round") != std::string::npos) {
    const std::string format = config.word("packing_format", config.word("backend"));
    return format.find("gptq") != std::string::npos && !format.ends_with("gptqmodel") ? 1 : 0;
  }
  const std::string format = config.word("checkpoint_format", config.word("format", "gptq"));
  if (format != "gptq" && format != "gptq_v2") PackedWeight::give_up("its format is " + format);
  return format == "gptq" ? 1 : 0;
}

RangeReader decode_gptq(PackedWeight& weight, const GroupArrays& arrays, const StoredTensor* order) {
  const QuantizationConfig& config = weight.config().quantization;
  const Shape& zeros = PackedWeight::require(arrays.zeros, "zero points").info.shape;
  // Layers may differ in their bits, so the shapes decide unless the config's figure fits them.
  const Count zero_words = zeros.size() == 2 ? zeros[1] : 0;
  Count bits = std::min<Count>(config.count("bits"), 8);
  if (math::divide_up(arrays.outputs * bits, Count{32}) != zero_words)
    bits = zero_words * 32 / arrays.outputs;
  if (bits < 1 || bits > 8) PackedWeight::give_up("its zero points do not fit its scales");
  const Count row_words = weight.codes().info.shape[0];
  const Count inputs = order != nullptr ? order->info.elements : row_words * 32 / bits;
  weight.name_as("weight", "gptq-int" + std::to_string(bits));
  weight.set_shape({arrays.outputs, inputs});
  PackedWeight::require(&weight.codes(), "codes",
                        {math::divide_up(inputs * bits, Count{32}), arrays.outputs});
  PackedWeight::require(arrays.zeros, "zero points",
                        {arrays.groups, math::divide_up(arrays.outputs * bits, Count{32})}, "i32");
  const auto width = static_cast<unsigned>(bits);
  const BitStream zero_codes{integer_levels(width, stored_zero_shift(config)), arrays.outputs,
                             4 * zero_words};
  return arrays.decoded(
      weight, row_major_reader(weight.codes()), width,
      bit_stream_reader(byte_reader(*arrays.zeros), zero_codes),
      order != nullptr ? float_reader(PackedWeight::require(order, "groups")) : RangeReader());
}

RangeReader decode_qweight(PackedWeight& weight) {
  const TensorInfo& codes = weight.codes().info;
  const StoredTensor* scales = weight.take("scales");
  if (scales == nullptr) return {};
  const StoredTensor* zeros = weight.take("qzeros");
  const StoredTensor* order = weight.take("g_idx");
  weight.name_as("weight", codes.stored_type);
  const Shape& shape = PackedWeight::require(scales, "scales").info.shape;
  if (const std::string version = weight.config().quantization.word("version", "gemm");
      weight.config().quantization.method() == "awq" && !version.ends_with("gemm"))
    PackedWeight::give_up("it is in AWQ's " + version + " layout, and only gemm is read");
  if (codes.stored_type != "i32" || codes.shape.size() != 2 || shape.size() != 2)
    PackedWeight::give_up("it is packed neither as GPTQ nor as AWQ does");
  const GroupArrays arrays{*scales, zeros, shape[0], shape[1]};
  return codes.shape[1] * 8 == arrays.outputs ? decode_awq(weight, arrays)
                                              : decode_gptq(weight, arrays, order);
}

void decode_qweights(RawCheckpoint& checkpoint) {
  decode_weights(checkpoint, "qweight", decode_qweight);
  const auto has = [&](const char* packing) {
    return std::ranges::any_of(checkpoint.tensors, [&](const StoredTensor& tensor) {
      return tensor.info.has_values() && tensor.info.stored_type.starts_with(packing);
    });
  };
  if (has("gptq-") && checkpoint.config.quantization.method().empty())
    checkpoint.notes.emplace_back(
        NoticeKind::ambiguous,
        "Ambiguous: with no config beside the file, GPTQ's zero points are read as in "
        "its usual format, and not as in gptq_v2.");
  if (has("awq-") && checkpoint.config.quantization.method() == "awq")
    checkpoint.notes.emplace_back(
        "AWQ rescales input channels before it rounds, so its weights differ from the original's by design.");
}

}  // namespace

CheckpointLayout gptq_layout() {
  return {.name = "gptq-awq",
          .recognizes =
              [](const RawCheckpoint& checkpoint) {
                return may_be_method(checkpoint, {"gptq", "awq", "auto-round"});
              },
          .decode = decode_qweights};
}

}  // namespace quantscope
