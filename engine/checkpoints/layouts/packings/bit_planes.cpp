// Weights whose bytes each hold codes of several rows: BitNet's ternary weights, ModelOpt's INT4, and
// optimum-quanto's INT2 and INT4.
#include <algorithm>
#include <array>

#include "engine/checkpoints/layouts/packed_weights.h"
#include "engine/core/text.h"
#include "engine/math/coding.h"

namespace quantscope {
namespace {

// The four quarters of the rows share the bytes.
RangeReader decode_bitnet(PackedWeight& weight) {
  const TensorInfo& codes = weight.codes().info;
  const StoredTensor* scale = weight.take("weight_scale");
  if (codes.stored_type != "u8" || codes.shape.size() != 2 || scale == nullptr) return {};
  weight.name_as("weight", "bitnet");
  weight.set_shape({4 * codes.shape[0], codes.shape[1]});
  const float stored = read_numbers(PackedWeight::require(scale, "scales", {})).front();
  const std::string layer = weight.config().quantization.word("linear_class", "bitlinear");
  if (layer != "bitlinear" && layer != "autobitlinear") PackedWeight::give_up("its linear_class is " + layer);
  std::vector<float> levels = *integer_levels(2, -1);
  for (float& level : levels) level = layer == "bitlinear" ? level / stored : level * stored;
  return bit_plane_reader(byte_reader(weight.codes()), std::make_shared<const std::vector<float>>(levels),
                          codes.elements);
}

// Each two rows share the bytes.
RangeReader decode_modelopt_int4(PackedWeight& weight) {
  const TensorInfo& codes = weight.codes().info;
  const StoredTensor* scales = weight.take("weight_scale");
  if (codes.stored_type != "u8" || codes.shape.size() < 2 || scales == nullptr) return {};
  Shape shape = codes.shape;
  shape.end()[-2] *= 2;
  weight.name_as("weight", "modelopt-int4");
  weight.set_shape(shape);
  weight.require_no_other_arrays();
  const Shape block = weight.block_for(PackedWeight::require(scales, "scales").info.shape,
                                       weight.config().quantization.blocks());
  return scaled_reader(bit_plane_reader(byte_reader(weight.codes()), signed_levels(4), shape.back()),
                       {shape, block, float_reader(*scales)});
}

// optimum-quanto stores a row for each group, and not the weight's shape. The module's bias gives the number
// of outputs, and so does the model's hidden size for the usual names of projections.
std::optional<Count> quanto_outputs(const PackedWeight& weight, Count elements) {
  const std::string module = weight.stem().substr(0, weight.stem().rfind("weight"));
  if (const StoredTensor* bias = weight.find_named(module + "bias")) return bias->info.elements;
  const auto is_one_of = [&](std::initializer_list<const char*> names) {
    return std::ranges::any_of(names, [&](const char* name) { return module.ends_with(name); });
  };
  const Count hidden = weight.config().hidden_size;
  if (hidden > 0 && is_one_of({".o_proj.", ".down_proj."})) return hidden;
  if (hidden > 0 && is_one_of({".q_proj.", ".k_proj.", ".v_proj.", ".qkv_proj.", ".gate_proj.", ".up_proj.",
                               ".gate_up_proj.", "lm_head."}))
    return elements / hidden;
  return std::nullopt;
}

// The halves or the quarters of the groups share the bytes.
RangeReader decode_quanto_bits(PackedWeight& weight, std::vector<std::string>& shapeless) {
  const TensorInfo& codes = weight.codes().info;
  const StoredTensor* scales = weight.take("._scale");
  const StoredTensor* shifts = weight.take("._shift");
  if (codes.stored_type != "u8" || codes.shape.size() != 2 || scales == nullptr) return {};
  const Count groups = PackedWeight::require(scales, "scales").info.elements;
  const unsigned bits = codes.shape[0] == math::divide_up(groups, Count{2}) ? 4 : 2;
  weight.name_as("", "quanto-int" + std::to_string(bits));
  if (codes.shape[0] != math::divide_up(groups * bits, Count{8}))
    PackedWeight::give_up("its codes do not fit its scales");
  PackedWeight::require(scales, "scales", {groups, 1});
  PackedWeight::require(shifts, "shifts", {groups, 1});
  weight.set_shape({groups, codes.shape[1]});
  BlockScaling scaling{weight.info.shape, {1, codes.shape[1]}, float_reader(*scales)};
  if (shifts->info.has_values()) {
    scaling.offsets = divided_reader(float_reader(*shifts), -1);
  } else {
    scaling.zero_points = float_reader(*shifts);
  }
  if (const Count outputs = quanto_outputs(weight, weight.info.elements).value_or(0);
      outputs > 0 && groups % outputs == 0) {
    weight.set_shape({outputs, weight.info.elements / outputs});
  } else {
    shapeless.push_back(weight.info.name);
  }
  return scaled_reader(bit_plane_reader(byte_reader(weight.codes()), integer_levels(bits), codes.elements),
                       std::move(scaling));
}

void decode_bit_planes(RawCheckpoint& checkpoint) {
  const QuantizationConfig& config = checkpoint.config.quantization;
  if (config.method() == "bitnet") decode_weights(checkpoint, "weight", decode_bitnet);
  if (config.method() == "modelopt" && config.word("quant_algo").ends_with("_awq") &&
      !config.word("quant_algo").starts_with("nvfp4"))
    decode_weights(checkpoint, "weight", decode_modelopt_int4);
  std::vector<std::string> shapeless;
  decode_weights(checkpoint, "._data._data",
                 [&](PackedWeight& weight) { return decode_quanto_bits(weight, shapeless); });
  if (!shapeless.empty())
    checkpoint.notes.emplace_back(
        NoticeKind::ambiguous,
        "Ambiguous: quanto does not store a weight's shape, so a row is one group in " + some_of(shapeless) +
            ".");
}

}  // namespace

CheckpointLayout bit_planes_layout() {
  return {.name = "bit-planes",
          .recognizes =
              [](const RawCheckpoint& checkpoint) {
                return may_be_method(checkpoint, {"bitnet", "modelopt", "quanto"});
              },
          .decode = decode_bit_planes};
}

}  // namespace quantscope
