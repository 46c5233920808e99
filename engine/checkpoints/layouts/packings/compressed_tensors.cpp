// The pack-quantized format of compressed-tensors: integers of 1 to 8 bits in `weight_packed`. Its other
// formats are decoded by fp4_weights.cpp and scaled_bytes.cpp.
#include <algorithm>
#include <vector>

#include "engine/checkpoints/layouts/packed_weights.h"
#include "engine/checkpoints/layouts/transposed_reader.h"
#include "engine/math/coding.h"

namespace quantscope {
namespace {

unsigned packed_bits(const QuantizationConfig& config, Count columns, Count row_words) {
  std::vector<Count> widths = config.counts_of_groups("num_bits");
  if (widths.empty()) widths = {4, 8, 2, 3, 5, 6, 7, 1};
  for (const Count bits : widths) {
    if (bits >= 1 && bits <= 8 && math::divide_up(columns * bits, Count{32}) == row_words)
      return static_cast<unsigned>(bits);
  }
  PackedWeight::give_up("its codes do not fit its shape");
}

// Zero points are packed down the columns of their matrix, or in older files not packed at all. A stack of
// experts has one such matrix for each expert.
RangeReader zero_point_reader(const StoredTensor& zeros, const Shape& scales, const CodeTable& levels,
                              unsigned bits) {
  if (zeros.info.stored_type != "i32" || scales.size() < 2)
    return float_reader(PackedWeight::require(&zeros, "zero points", scales));
  const Count rows = scales.end()[-2];
  const Count groups = scales.back();
  Shape packed = scales;
  const Count words = packed.end()[-2] = math::divide_up(rows * bits, Count{32});
  const RangeReader stored = row_major_reader(PackedWeight::require(&zeros, "zero points", packed));
  const RangeReader by_group = bit_stream_reader(bytes_of_values(transposed_reader(stored, words, groups), 4),
                                                 {levels, rows, 4 * words});
  return transposed_reader(by_group, groups, rows);
}

RangeReader decode_packed_integers(PackedWeight& weight) {
  const TensorInfo& codes = weight.codes().info;
  if (codes.stored_type != "i32" || codes.shape.empty() || weight.find("weight_scale") == nullptr) return {};
  const StoredTensor* scales = weight.take("weight_scale");
  const StoredTensor* extents = weight.take("weight_shape");
  const StoredTensor* zeros = weight.take("weight_zero_point");
  const StoredTensor* order = weight.take("weight_g_idx");
  weight.name_as("weight", codes.stored_type);
  std::vector<std::int64_t> stated(codes.shape.size());
  const Shape rank = {stated.size()};
  if (PackedWeight::require(extents, "extents", rank).info.stored_type == "i64") {
    row_major_reader (*extents)({0, stated.size()}, stated.data());
  } else {
    std::ranges::transform(read_numbers(PackedWeight::require(extents, "extents", rank, "i32")),
                           stated.begin(), [](float extent) { return static_cast<std::int64_t>(extent); });
  }
  weight.set_shape({stated.begin(), stated.end()});
  const QuantizationConfig& config = weight.config().quantization;
  const Count columns = weight.info.shape.back();
  const unsigned bits = packed_bits(config, columns, codes.shape.back());
  if (!std::equal(codes.shape.begin(), codes.shape.end() - 1, weight.info.shape.begin()))
    PackedWeight::give_up("its codes do not fit its shape");
  weight.name_as("weight", "ct-int" + std::to_string(bits));
  weight.require_no_other_arrays();

  const CodeTable levels = integer_levels(bits, -(1 << (bits - 1)));
  const Shape& blocks = PackedWeight::require(scales, "scales").info.shape;
  BlockScaling scaling{.shape = weight.info.shape,
                       .block = weight.block_for(blocks, config.blocks()),
                       .scales = float_reader(*scales),
                       .file = scales->file};
  if (zeros != nullptr) scaling.zero_points = zero_point_reader(*zeros, blocks, levels, bits);
  if (order != nullptr)
    scaling.block_of_column = float_reader(PackedWeight::require(order, "groups", {columns}));
  return scaled_reader(
      bit_stream_reader(byte_reader(weight.codes()), {levels, columns, 4 * codes.shape.back()}),
      std::move(scaling));
}

void decode_compressed_tensors(RawCheckpoint& checkpoint) {
  decode_weights(checkpoint, "weight_packed", decode_packed_integers);
  if (checkpoint.config.quantization.has("transform_config"))
    checkpoint.notes.emplace_back(
        "The config has transforms, so the stored weights are rotated, and differ from the original's by "
        "design.");
}

}  // namespace

CheckpointLayout compressed_tensors_layout() {
  return {
      .name = "compressed-tensors",
      .recognizes =
          [](const RawCheckpoint& checkpoint) { return may_be_method(checkpoint, {"compressed-tensors"}); },
      .decode = decode_compressed_tensors};
}

}  // namespace quantscope
