// torchao's tensor subclasses, for weights and for optimizer state. Each is decoded as its dequantize() does.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "engine/checkpoints/layouts/packed_weights.h"
#include "engine/checkpoints/layouts/parts/part_decoders.h"
#include "engine/math/coding.h"

namespace quantscope {
namespace {

// The scales' own shape decides if it has the weight's rank. Otherwise they are a flat list of stated blocks.
Shape torchao_block(const Shape& shape, const TensorInfo& scale, const TensorParts& parts) {
  if (scale.elements == 1) return shape;
  const auto stated = parts.numbers.find("block_size");
  Shape block;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (scale.shape.size() == shape.size() && shape[i] % scale.shape[i] == 0) {
      block.push_back(shape[i] / scale.shape[i]);
    } else if (stated != parts.numbers.end() && stated->second.size() == shape.size() &&
               stated->second[i] > 0) {
      block.push_back(std::min<Count>(stated->second[i], shape[i]));
    }
  }
  if (block.size() != shape.size() || element_count(block_counts(shape, block)) != scale.elements)
    PackedWeight::give_up("its scales of shape " + shape_text(scale.shape) + " do not fit it");
  return block;
}

// `arrays` holds the scales and the zero points, and `settings` the shape of a block.
BlockScaling torchao_scaling(const TensorInfo& tensor, const TensorParts& arrays,
                             const TensorParts& settings) {
  const StoredTensor& scale = PackedWeight::require(arrays.array("scale"), "scales");
  BlockScaling scaling{tensor.shape.empty() ? Shape{1} : tensor.shape, {}, float_reader(scale)};
  scaling.block = torchao_block(scaling.shape, scale.info, settings);
  if (const StoredTensor* zero = arrays.array("zero_point"))
    scaling.zero_points = float_reader(require_count(zero, "zero points", scale.info.elements));
  return scaling;
}

RangeReader torchao_whole_codes(TensorInfo& tensor, const StoredTensor* codes) {
  RangeReader read = float_reader(PackedWeight::require(codes, "codes", tensor.shape));
  tensor.stored_type = "torchao-" + codes->info.stored_type;
  return read;
}

// Returns the bytes of a weight that has two codes in a byte, along its last axis.
RangeReader torchao_nibbles(const TensorInfo& tensor, const TensorParts& parts) {
  Shape packed = tensor.shape;
  if (packed.size() < 2 || packed.back() % 2 != 0) PackedWeight::give_up("its rows do not fill whole bytes");
  packed.back() /= 2;
  const StoredTensor& codes = PackedWeight::require(parts.array("qdata"), "codes", packed);
  if (codes.info.bytes != codes.info.elements)
    PackedWeight::give_up("its codes are of type " + codes.info.stored_type);
  return byte_reader(codes);
}

RangeReader decode_torchao_plain(TensorInfo& tensor, const TensorParts& parts) {
  RangeReader codes = torchao_whole_codes(tensor, parts.array("qdata"));
  return scaled_reader(std::move(codes), torchao_scaling(tensor, parts, parts));
}

// The scales and the offsets are stored with their last two axes swapped.
RangeReader decode_torchao_int4(TensorInfo& tensor, const TensorParts& parts) {
  tensor.stored_type = "torchao-i4";
  RangeReader codes = bit_stream_reader(torchao_nibbles(tensor, parts), {signed_levels(4)});
  const auto transposed = [&](const char* key, const char* what) {
    StoredTensor array = PackedWeight::require(parts.array(key), what);
    TensorInfo& info = array.info;
    if (info.shape.size() != tensor.shape.size())
      PackedWeight::give_up(fmt::format("its {} do not fit it", what));
    Shape strides = info.strides.empty() ? row_major_strides(info.shape) : info.strides;
    std::swap(info.shape.back(), info.shape.end()[-2]);
    std::swap(strides.back(), strides.end()[-2]);
    set_strides(info, std::move(strides));
    return array;
  };
  const StoredTensor scale = transposed("scale", "scales");
  const StoredTensor offset = transposed("zero_point", "zero points");
  return scaled_reader(std::move(codes),
                       {tensor.shape,
                        torchao_block(tensor.shape, scale.info, parts),
                        float_reader(scale),
                        {},
                        float_reader(require_count(&offset, "zero points", scale.info.elements))});
}

// For NVIDIA's kernels, scales are padded to tiles of 128 rows and 4 columns. Within a tile, the four rows
// that are 32 apart are neighbours.
RangeReader unswizzled_scales(const StoredTensor& stored, const CodeTable& levels, Count rows,
                              Count columns) {
  const Count down = math::divide_up(rows, Count{128});
  const Count across = math::divide_up(columns, Count{4});
  require_count(&stored, "scales", down * across * 512);
  StoredTensor tiles{stored.info, stored.file, byte_reader(stored)};
  tiles.info.shape = {down, 4, 32, across, 4};
  tiles.info.strides = {across * 512, 4, 16, 512, 1};
  return without_row_padding(bit_stream_reader(byte_reader(tiles), {levels}), across * 4, columns);
}

// MX and NVFP4 have a one-byte scale for each block of a row, and NVFP4 may add a float for each matrix.
RangeReader decode_torchao_microscaled(TensorInfo& tensor, const TensorParts& parts) {
  const bool is_nvfp4 = parts.type == "NVFP4Tensor";
  const std::string element = is_nvfp4 ? "float4" : parts.text("elem_dtype");
  const StoredTensor& stored = PackedWeight::require(parts.array("qdata"), "codes");
  if (!stored.info.strides.empty() || tensor.shape.empty()) PackedWeight::give_up("it is a transposed view");
  RangeReader codes;
  if (element.starts_with("float4") || element == "fp4_e2m1") {
    codes = bit_stream_reader(torchao_nibbles(tensor, parts), {float_levels("f4_e2m1")});
  } else if (element.starts_with("float8") && float_levels(stored.info.stored_type)) {
    codes = torchao_whole_codes(tensor, &stored);
  } else {
    PackedWeight::give_up("its codes are of type " + element);
  }
  tensor.stored_type = is_nvfp4                        ? "torchao-nvfp4"
                       : element.starts_with("float8") ? "torchao-mxfp8"
                                                       : "torchao-mxfp4";

  const auto block = static_cast<Count>(parts.number("block_size").value_or(0));
  if (block == 0 || tensor.shape.back() % block != 0)
    PackedWeight::give_up("its rows do not fill whole blocks");
  const Count blocks = tensor.elements / block;
  const StoredTensor& scale = PackedWeight::require(parts.array("scale"), "scales");
  if (scale.info.bytes != scale.info.elements)
    PackedWeight::give_up("its scales are of type " + scale.info.stored_type);
  const CodeTable levels = float_levels(is_nvfp4 ? "f8_e4m3" : "f8_e8m0");
  RangeReader scales =
      parts.number("is_swizzled_scales") == 1
          ? unswizzled_scales(scale, levels, tensor.elements / tensor.shape.back(),
                              tensor.shape.back() / block)
          : bit_stream_reader(byte_reader(require_count(&scale, "scales", blocks)), {levels});
  if (const StoredTensor* overall = parts.array("per_tensor_scale")) {
    const Count matrices = overall->info.elements == 1 || tensor.shape.size() < 3 ? 1 : tensor.shape[0];
    scales = scaled_reader(
        std::move(scales),
        {{blocks}, {blocks / matrices}, float_reader(require_count(overall, "tensor scales", matrices))});
  }
  return scaled_reader(std::move(codes), {{tensor.elements}, {block}, std::move(scales)});
}

// The class of older versions keeps its arrays in an inner tensor, whose class is the layout.
RangeReader decode_torchao_affine(TensorInfo& tensor, const TensorParts& parts) {
  const StoredTensor* inner = parts.array("tensor_impl");
  if (inner == nullptr || !inner->parts) return {};
  const TensorParts& layout = *inner->parts;
  const bool is_float8 = layout.type == "Float8AQTTensorImpl" && layout.number("transposed") != 1;
  if (!is_float8 && layout.type != "PlainAQTTensorImpl")
    PackedWeight::give_up("its layout is " + layout.type);
  RangeReader codes = torchao_whole_codes(tensor, layout.array(is_float8 ? "float8_data" : "int_data"));
  BlockScaling scaling = torchao_scaling(tensor, layout, parts);
  constexpr std::int64_t kFloatDomain = 2;
  if (!is_float8 &&
      (parts.number("zero_point_domain") == kFloatDomain || parts.text("zero_point_domain") == "FLOAT")) {
    // The stored zero point is then the value of the middle code.
    const auto limit = [&](const char* key) { return static_cast<float>(parts.number(key).value_or(0)); };
    scaling.offsets = std::exchange(scaling.zero_points,
                                    constant_reader((limit("quant_min") + limit("quant_max") + 1) / 2));
  }
  return scaled_reader(std::move(codes), std::move(scaling));
}

// These classes only add how activations are quantized.
RangeReader decode_torchao_wrapper(TensorInfo& tensor, const TensorParts& parts) {
  const StoredTensor* inner = parts.array("original_weight_tensor");
  if (inner == nullptr || !inner->parts) return {};
  return decode_torchao_parts(tensor, *inner->parts);
}

// Optimizer state is cut into blocks whatever its shape.
RangeReader decode_torchao_state(TensorInfo& tensor, const TensorParts& parts) {
  const unsigned bits = parts.type == "OptimState4bit" ? 4 : 8;
  const bool is_float = parts.type == "OptimStateFp8";
  tensor.stored_type = is_float ? "torchao-fp8" : fmt::format("torchao-{}bit", bits);
  const StoredTensor& codes =
      require_count(parts.array("codes"), "codes", math::divide_up(tensor.elements * bits, Count{8}));
  const StoredTensor& scale = PackedWeight::require(parts.array("scale"), "scales");
  if (tensor.elements % scale.info.elements != 0) PackedWeight::give_up("its scales do not fit it");
  return scaled_reader(
      is_float ? float_reader(codes)
               : bit_stream_reader(byte_reader(codes), {.levels = stored_levels(parts.array("qmap"), bits),
                                                        .is_high_nibble_first = bits == 4}),
      {{tensor.elements}, {tensor.elements / scale.info.elements}, float_reader(scale)});
}

}  // namespace

RangeReader decode_torchao_parts(TensorInfo& tensor, const TensorParts& parts) {
  static const std::map<std::string_view, RangeReader (*)(TensorInfo&, const TensorParts&)> decoders = {
      {"Int8Tensor", decode_torchao_plain},
      {"Float8Tensor", decode_torchao_plain},
      {"IntxUnpackedToInt8Tensor", decode_torchao_plain},
      {"Int4Tensor", decode_torchao_int4},
      {"MXTensor", decode_torchao_microscaled},
      {"NVFP4Tensor", decode_torchao_microscaled},
      {"AffineQuantizedTensor", decode_torchao_affine},
      {"LinearActivationQuantizedTensor", decode_torchao_wrapper},
      {"WeightTensorWithLinearActivationQuantizationMetadata", decode_torchao_wrapper},
      {"WeightTensorWithLinearActivationScaleMetadata", decode_torchao_wrapper},
      {"OptimState8bit", decode_torchao_state},
      {"OptimState4bit", decode_torchao_state},
      {"OptimStateFp8", decode_torchao_state}};
  const auto found = decoders.find(parts.type);
  return found != decoders.end() ? found->second(tensor, parts) : RangeReader();
}

}  // namespace quantscope
