// NVFP4 and MXFP4 weights, as compressed-tensors, ModelOpt and gpt-oss store them. Each byte holds two E2M1
// codes, the first in its low nibble. NVFP4 has an E4M3 scale for 16 values and one more for the tensor, and
// MXFP4 has a power of two for 32 values.
#include <algorithm>

#include "engine/checkpoints/layouts/packed_weights.h"
#include "engine/math/coding.h"

namespace quantscope {
namespace {

RangeReader fp4_levels(const StoredTensor& codes) {
  return bit_stream_reader(byte_reader(codes), {float_levels("f4_e2m1")});
}

float tensor_scale_in(const StoredTensor* array) {
  return read_numbers(PackedWeight::require(array, "tensor scales", {})).front();
}

RangeReader decode_fp4_rows(PackedWeight& weight) {
  const TensorInfo& codes = weight.codes().info;
  const std::string own = codes.name.ends_with("_packed") ? "weight" : "";
  const StoredTensor* scales = weight.take(own + "_scale");
  if (codes.stored_type != "u8" || codes.shape.size() < 2 || scales == nullptr) return {};
  const bool is_nvfp4 = scales->info.stored_type == "f8_e4m3";
  if (!is_nvfp4 && !holds_exponents(scales->info)) return {};
  // ModelOpt's scale for the tensor multiplies, and that of compressed-tensors divides.
  const StoredTensor* factors = weight.take(own + "_scale_2");
  const StoredTensor* divisor = weight.take(own + "_global_scale");
  weight.name_as(own, is_nvfp4 ? "nvfp4" : "mxfp4");
  Shape shape = codes.shape;
  shape.back() *= 2;
  Shape block(shape.size(), 1);
  block.back() = is_nvfp4 ? 16 : 32;
  if (const Count stated = weight.config().quantization.count("group_size"); is_nvfp4 && stated > 0)
    block.back() = stated;
  Shape blocks = shape;
  blocks.back() = math::divide_up(shape.back(), block.back());
  RangeReader read_scales = scale_reader(PackedWeight::require(scales, "scales", blocks));
  weight.set_shape(shape);
  weight.require_no_other_arrays();
  if (divisor != nullptr) {
    read_scales = divided_reader(std::move(read_scales), tensor_scale_in(divisor));
  } else if (is_nvfp4) {
    // A stack of experts may have one such scale for each expert.
    const StoredTensor& outer = PackedWeight::require(factors, "tensor scales");
    Shape span = blocks;
    if (outer.info.elements > 1) span[0] = 1;
    if (outer.info.elements > 1 && outer.info.elements != blocks[0])
      PackedWeight::give_up("its tensor scales do not fit it");
    read_scales = scaled_reader(std::move(read_scales), {blocks, span, float_reader(outer)});
  }
  return scaled_reader(fp4_levels(weight.codes()), {shape, block, std::move(read_scales)});
}

// The codes have the shape [..., outputs, blocks, 16].
RangeReader decode_fp4_blocks(PackedWeight& weight) {
  const TensorInfo& codes = weight.codes().info;
  const char separator = codes.name[weight.stem().size()];
  const StoredTensor* scales = weight.take(separator + std::string("scales"));
  if (codes.stored_type != "u8" || codes.shape.size() < 3 || codes.shape.back() != 16 || scales == nullptr)
    return {};
  Shape shape(codes.shape.begin(), codes.shape.end() - 1);
  PackedWeight::require(scales, "scales", shape, "u8");
  shape.back() *= 32;
  weight.name_as("", "mxfp4");
  Shape strides = row_major_strides(shape);
  // In transformers, whose names have an underscore, the unquantized experts are stored inputs first.
  if (separator == '_' && shape.size() == 3) {
    std::swap(shape[1], shape[2]);
    std::swap(strides[1], strides[2]);
  }
  weight.set_shape(shape);
  set_strides(weight.info, strides);
  return scaled_reader(fp4_levels(weight.codes()), {{weight.info.elements}, {32}, scale_reader(*scales)});
}

void decode_fp4_weights(RawCheckpoint& checkpoint) {
  for (const char* ending : {"_blocks", ".blocks"}) decode_weights(checkpoint, ending, decode_fp4_blocks);
  decode_weights(checkpoint, "weight_packed", decode_fp4_rows);
  if (has_name_ending(checkpoint, "_scale")) decode_weights(checkpoint, "", decode_fp4_rows);
}

}  // namespace

CheckpointLayout fp4_weights_layout() {
  return {.name = "fp4",
          .recognizes =
              [](const RawCheckpoint& checkpoint) {
                return may_be_method(checkpoint, {"compressed-tensors", "modelopt", "mxfp4"});
              },
          .decode = decode_fp4_weights};
}

}  // namespace quantscope
