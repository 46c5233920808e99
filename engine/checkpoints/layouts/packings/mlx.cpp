// MLX's weights: codes of 2 to 8 bits in 32-bit words, with `scales` and, in its affine mode, `biases`.
#include <string>

#include "engine/checkpoints/layouts/packed_weights.h"

namespace quantscope {
namespace {

RangeReader decode_mlx(PackedWeight& weight) {
  const TensorInfo& codes = weight.codes().info;
  const StoredTensor* scales = weight.take("scales");
  if (codes.stored_type != "u32" || codes.shape.empty() || scales == nullptr) return {};
  const StoredTensor* biases = weight.take("biases");
  // A module may have settings of its own, under its name.
  const QuantizationConfig& all = weight.config().quantization;
  const QuantizationConfig config = all.part(weight.stem().substr(0, weight.stem().size() - 1)).value_or(all);
  const Count bits = config.count("bits");
  const Count group = config.count("group_size");
  const std::string mode = config.word("mode", "affine");
  if (bits < 1 || bits > 8 || group == 0)
    PackedWeight::give_up("MLX's bits and group_size must be in a config.json beside it");
  Shape shape = codes.shape;
  shape.back() = shape.back() * 32 / bits;
  Shape blocks = shape;
  blocks.back() /= group;
  if (blocks.back() * group * bits != codes.shape.back() * 32)
    PackedWeight::give_up("its codes do not fit the config's bits and group_size");
  PackedWeight::require(scales, "scales", blocks);
  weight.name_as("weight", mode == "affine" ? "mlx-int" + std::to_string(bits) : mode);
  weight.set_shape(shape);

  BlockScaling scaling{{weight.info.elements}, {group}};
  CodeTable levels = float_levels(bits == 4 ? "f4_e2m1" : "f8_e4m3");
  if (mode == "affine") {
    levels = integer_levels(static_cast<unsigned>(bits));
    scaling.scales = float_reader(*scales);
    scaling.offsets = float_reader(PackedWeight::require(biases, "biases", blocks));
  } else if (mode == "mxfp" + std::to_string(bits) && (bits == 4 || bits == 8)) {
    scaling.scales = scale_reader(PackedWeight::require(scales, "scales", blocks, "u8"));
  } else if (mode == "nvfp4" && bits == 4) {
    scaling.scales = bit_stream_reader(byte_reader(PackedWeight::require(scales, "scales", blocks, "u8")),
                                       {float_levels("f8_e4m3")});
  } else {
    PackedWeight::give_up("MLX's mode " + mode + " is not known");
  }
  return scaled_reader(bit_stream_reader(byte_reader(weight.codes()), {levels}), std::move(scaling));
}

}  // namespace

CheckpointLayout mlx_layout() {
  return {.name = "mlx",
          .recognizes =
              [](const RawCheckpoint& checkpoint) {
                return may_be_method(checkpoint, {"mlx"}) && has_name_ending(checkpoint, "scales");
              },
          .decode = [](RawCheckpoint& checkpoint) { decode_weights(checkpoint, "weight", decode_mlx); }};
}

}  // namespace quantscope
