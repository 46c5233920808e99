// Weights with one byte for each value, FP8 or INT8, and a separate array of scales for the whole weight, for
// its rows or for blocks of it. Many libraries share this layout, under different names for the scales.
#include <algorithm>
#include <array>

#include "engine/checkpoints/layouts/packed_weights.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

bool is_fp8_array(const StoredTensor& array) {
  return array.info.stored_type.starts_with("f8_") && !array.info.has_values() && holds_numbers(array.info);
}

// `own` is the last part of the name of the codes.
const StoredTensor* take_byte_scales(PackedWeight& weight, const std::string& own) {
  const bool is_fp8 = is_fp8_array(weight.codes());
  std::vector<std::string> names = {own + "_scale"};
  if (is_fp8) names.insert(names.begin(), own + "_scale_inv");
  if (is_fp8 && own == "weight")
    names.insert(names.end(), {"scale_weight", "qscale_weight", "scale", "_scale"});
  if (own == "_data") names.emplace_back("_scale");
  for (const std::string& name : names) {
    if (const StoredTensor* scales = weight.take(name)) return scales;
  }
  return nullptr;
}

RangeReader decode_scaled_bytes(PackedWeight& weight) {
  const TensorInfo& codes = weight.codes().info;
  if (!is_fp8_array(weight.codes()) && codes.stored_type != "i8") return {};
  const std::string own = weight.widen_to_module();
  const StoredTensor* scales = take_byte_scales(weight, own);
  if (scales == nullptr) return {};
  const StoredTensor* zeros = weight.take(own + "_zero_point");
  // optimum-quanto names the two arrays NAME._data and NAME._scale.
  if (own == "_data" && !weight.stem().empty())
    weight.info.name = weight.stem().substr(0, weight.stem().size() - 1);
  if (codes.stored_type == "i8" && holds_exponents(scales->info))
    PackedWeight::give_up("its bytes may hold pairs of FP4 codes");
  weight.set_shape(codes.shape);
  weight.require_no_other_arrays();
  Shape blocks = PackedWeight::require(scales, "scales").info.shape;
  // ModelOpt gives the scales of blocks the shape [rows, 1, columns, 1].
  if (codes.shape.size() == 2 && blocks.size() == 4 && blocks[1] == 1 && blocks[3] == 1)
    blocks = {blocks[0], blocks[2]};
  BlockScaling scaling{{codes.elements}, {codes.elements}, scale_reader(*scales)};
  if (scales->info.elements > 1) {
    scaling.shape = codes.shape;
    scaling.block = weight.block_for(blocks, weight.config().quantization.blocks());
  }
  if (zeros != nullptr)
    scaling.zero_points = float_reader(PackedWeight::require(zeros, "zero points", scales->info.shape));
  return scaled_reader(float_reader(weight.codes()), std::move(scaling));
}

void decode_byte_weights(RawCheckpoint& checkpoint) {
  decode_weights(checkpoint, "", decode_scaled_bytes);
  std::vector<std::string> unscaled;
  for (StoredTensor& array : checkpoint.tensors) {
    if (!is_fp8_array(array)) continue;
    array.read = float_reader(array);
    array.info.content = TensorInfo::Content::floats;
    array.info.strides.clear();
    unscaled.push_back(array.info.name);
  }
  if (!unscaled.empty())
    checkpoint.notes.emplace_back(
        "FP8 tensors with no scale beside them are read as they are: " + some_of(unscaled) + ".");
}

bool has_byte_weights(const RawCheckpoint& checkpoint) {
  return may_be_method(checkpoint, {"fp8", "fbgemm_fp8", "compressed-tensors", "modelopt", "quanto"}) &&
         std::ranges::any_of(checkpoint.tensors, [](const StoredTensor& array) {
           return is_fp8_array(array) || array.info.stored_type == "i8";
         });
}

}  // namespace

CheckpointLayout scaled_bytes_layout() {
  return {.name = "scaled-bytes", .recognizes = has_byte_weights, .decode = decode_byte_weights};
}

}  // namespace quantscope
