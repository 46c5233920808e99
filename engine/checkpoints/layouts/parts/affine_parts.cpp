// PyTorch's quantized tensors, and the weights of ONNX's quantized operators.
#include <fmt/core.h>

#include <algorithm>

#include "engine/checkpoints/layouts/packed_weights.h"
#include "engine/checkpoints/layouts/parts/part_decoders.h"
#include "engine/math/coding.h"

namespace quantscope {
namespace {

// Returns null unless the type is narrower than a byte.
CodeTable narrow_levels(const std::string& type) {
  if (type == "u2" || type == "u4") return integer_levels(type[1] - '0');
  if (type == "i2" || type == "i4") return signed_levels(type[1] - '0');
  return type == "f4_e2m1" ? float_levels(type) : nullptr;
}

RangeReader affine_array_reader(const StoredTensor* array, const char* what, Count elements) {
  if (array != nullptr && array->read && array->info.elements == elements) {
    if (CodeTable levels = narrow_levels(array->info.stored_type))
      return bit_stream_reader(array->read, {std::move(levels)});
  }
  return float_reader(require_count(array, what, elements));
}

Shape affine_block(const Shape& shape, const TensorParts& parts, Count scales) {
  if (scales == 1) return shape;
  const std::int64_t rank = std::ssize(shape);
  const std::int64_t axis = parts.number("axis").value_or(rank);
  if (axis < -rank || axis >= rank) PackedWeight::give_up("the axis of its scales is not known");
  const std::int64_t length = parts.number("block_size").value_or(0);
  Shape block = length > 0 ? Shape(shape.size(), 1) : shape;
  const std::size_t own = (axis + rank) % rank;
  block[own] = std::clamp<std::int64_t>(length, 1, static_cast<std::int64_t>(shape[own]));
  return block;
}

}  // namespace

RangeReader decode_affine_parts(TensorInfo& tensor, const TensorParts& parts) {
  const StoredTensor* codes = parts.array("codes");
  if (parts.type != kAffineParts || codes == nullptr) return {};
  tensor.stored_type = parts.text("library") + '-' + codes->info.stored_type;
  BlockScaling scaling{tensor.shape.empty() ? Shape{1} : tensor.shape};
  const StoredTensor& scale = PackedWeight::require(parts.array("scale"), "scales");
  scaling.block = affine_block(scaling.shape, parts, scale.info.elements);
  const Count blocks = *element_count(block_counts(scaling.shape, scaling.block));
  scaling.scales = affine_array_reader(&scale, "scales", blocks);
  if (const StoredTensor* zero = parts.array("zero_point")) {
    if (zero->info.elements == 1 && blocks > 1) {
      float only = 0;
      affine_array_reader(zero, "zero points", 1)({0, 1}, &only);
      scaling.zero_points = constant_reader(only);
    } else {
      scaling.zero_points = affine_array_reader(zero, "zero points", blocks);
    }
  }
  return scaled_reader(affine_array_reader(codes, "codes", tensor.elements), std::move(scaling));
}

// The weight is K by N, but each of its N columns is stored as a row of whole blocks. The zero points of a
// column are packed like codes, unless they are floats, and they default to the middle code.
RangeReader decode_matmul_nbits(TensorInfo& tensor, const TensorParts& parts) {
  if (parts.type != kMatMulNBitsParts || tensor.shape.size() != 2) return {};
  const auto bits = static_cast<Count>(parts.number("bits").value_or(0));
  const auto block = static_cast<Count>(parts.number("block_size").value_or(0));
  if ((bits != 2 && bits != 4 && bits != 8) || block == 0 || block % 8 != 0 || block > UINT32_MAX)
    PackedWeight::give_up(fmt::format("it has codes of {} bits in blocks of {}", bits, block));
  tensor.stored_type = fmt::format("onnx-nbits{}", bits);
  const Count inputs = tensor.shape[0];
  const Count outputs = tensor.shape[1];
  const Count blocks = math::divide_up(inputs, block);
  const auto packed_rows = [&](const StoredTensor* array, const char* what, Count codes, Count bytes) {
    const TensorInfo& info = PackedWeight::require(array, what).info;
    if (info.has_values() || info.bytes % outputs != 0 || info.bytes / outputs != bytes)
      PackedWeight::give_up(fmt::format("its {} of shape {} do not fit it", what, shape_text(info.shape)));
    return bit_stream_reader(byte_reader(*array),
                             {integer_levels(static_cast<unsigned>(bits)), codes, bytes});
  };
  BlockScaling scaling{
      {outputs, inputs}, {1, block}, affine_array_reader(parts.array("scale"), "scales", outputs * blocks)};
  const StoredTensor* zero = parts.array("zero_point");
  if (zero == nullptr) {
    scaling.zero_points = constant_reader(static_cast<float>(1U << (bits - 1)));
  } else if (zero->info.has_values()) {
    scaling.zero_points = affine_array_reader(zero, "zero points", outputs * blocks);
  } else {
    scaling.zero_points = packed_rows(zero, "zero points", blocks, math::divide_up(blocks * bits, Count{8}));
  }
  if (const StoredTensor* groups = parts.array("g_idx")) {
    scaling.block_of_column =
        affine_array_reader(groups, "group indices", std::max(inputs, groups->info.elements));
    scaling.file = groups->file;
  }
  RangeReader levels = packed_rows(parts.array("codes"), "codes", inputs, blocks * block * bits / 8);
  set_strides(tensor, {1, inputs});
  return scaled_reader(std::move(levels), std::move(scaling));
}

}  // namespace quantscope
