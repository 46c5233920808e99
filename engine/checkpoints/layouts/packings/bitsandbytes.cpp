// The weights of bitsandbytes: NF4 and FP4, with or without double quantization, and LLM.int8.
#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "engine/checkpoints/layouts/packed_weights.h"
#include "engine/core/error.h"
#include "engine/io/json/json_file.h"
#include "engine/io/limits.h"
#include "engine/math/coding.h"

namespace quantscope {
namespace {

// The settings of a 4-bit weight are JSON text in an array of bytes.
Json quant_state_in(const StoredTensor& array) {
  constexpr Count kLongest = 65'536;
  if (!holds_numbers(array.info) || array.info.bytes > kLongest)
    PackedWeight::give_up("its quant_state is damaged");
  std::string text(array.info.bytes, '\0');
  byte_reader(array)({0, text.size()}, text.data());
  try {
    return parse_json_object(text, *array.file);
  } catch (const Error&) {
    PackedWeight::give_up("its quant_state is damaged");
  }
}

// Each weight stores its own table of levels. They are nearly always equal, so equal ones share their memory.
class StoredTables {
 public:
  CodeTable levels_in(const StoredTensor* array, Count size) {
    std::vector<float> levels = read_numbers(PackedWeight::require(array, "levels", {size}));
    CodeTable& last = last_[size > 16 ? 1 : 0];
    if (!last || *last != levels) last = std::make_shared<const std::vector<float>>(std::move(levels));
    return last;
  }

 private:
  std::array<CodeTable, 2> last_;
};

// Blocks run through the flattened tensor.
BlockScaling flat_blocks(Count values, const Json& length) {
  const Count block = std::min(json_as<Count>(length).value_or(0), values);
  if (block == 0) PackedWeight::give_up("its quant_state has no block size");
  return {.shape = {values}, .block = {block}};
}

RangeReader decode_bnb_4bit(PackedWeight& weight, StoredTables& tables) {
  const StoredTensor* nf4 = weight.take(".quant_state.bitsandbytes__nf4");
  const StoredTensor* settings = nf4 != nullptr ? nf4 : weight.take(".quant_state.bitsandbytes__fp4");
  const StoredTensor* absmax = weight.take(".absmax");
  const StoredTensor* levels = weight.take(".quant_map");
  if (settings == nullptr && (absmax == nullptr || levels == nullptr)) return {};
  const StoredTensor* nested_absmax = weight.take(".nested_absmax");
  const StoredTensor* nested_levels = weight.take(".nested_quant_map");
  const Json state = quant_state_in(PackedWeight::require(settings, "quant_state bytes"));
  weight.name_as(
      "", std::string(nf4 != nullptr ? "bnb-nf4" : "bnb-fp4") + (nested_absmax != nullptr ? "-dq" : ""));
  const Json& extents = json_member(state, "shape");
  if (!extents.is_array() || extents.size() > limits::kRank)
    PackedWeight::give_up("its quant_state has no shape");
  weight.set_shape(json_each(extents, [](const Json& extent) { return json_as<Count>(extent).value_or(0); }));
  if (weight.codes().info.bytes != math::divide_up(weight.info.elements, Count{2}))
    PackedWeight::give_up("its codes do not fit its shape; it may be one shard of the weight");

  BlockScaling scaling = flat_blocks(weight.info.elements, json_member(state, "blocksize"));
  const Count blocks = math::divide_up(weight.info.elements, scaling.block[0]);
  if (nested_absmax == nullptr && !state.contains("nested_blocksize")) {
    scaling.scales = float_reader(PackedWeight::require(absmax, "scales", {blocks}));
  } else {
    const std::optional<double> offset = json_as<double>(json_member(state, "nested_offset"));
    if (!offset) PackedWeight::give_up("its quant_state has no nested_offset");
    BlockScaling nested = flat_blocks(blocks, json_member(state, "nested_blocksize"));
    nested.scales = float_reader(
        PackedWeight::require(nested_absmax, "nested scales", {math::divide_up(blocks, nested.block[0])}));
    nested.offsets = constant_reader(static_cast<float>(*offset));
    scaling.scales =
        scaled_reader(bit_stream_reader(byte_reader(PackedWeight::require(absmax, "scales", {blocks}, "u8")),
                                        {tables.levels_in(nested_levels, 256)}),
                      std::move(nested));
  }
  return scaled_reader(bit_stream_reader(byte_reader(weight.codes()), {.levels = tables.levels_in(levels, 16),
                                                                       .is_high_nibble_first = true}),
                       std::move(scaling));
}

RangeReader decode_llm_int8(PackedWeight& weight) {
  const TensorInfo& codes = weight.codes().info;
  const StoredTensor* absmax = weight.take("SCB");
  if (absmax == nullptr || codes.stored_type != "i8" || codes.shape.size() != 2) return {};
  const StoredTensor* order = weight.take("weight_format");
  weight.name_as("weight", "bnb-int8");
  weight.set_shape(codes.shape);
  if (order != nullptr && read_numbers(PackedWeight::require(order, "format numbers", {})).front() != 0)
    PackedWeight::give_up("its codes are in tiles for one kind of GPU");
  const RangeReader scales = float_reader(PackedWeight::require(absmax, "scales", {codes.shape[0]}));
  return scaled_reader(float_reader(weight.codes()),
                       {codes.shape, {1, codes.shape[1]}, divided_reader(scales, 127)});
}

void decode_bitsandbytes(RawCheckpoint& checkpoint) {
  StoredTables tables;
  if (has_name_ending(checkpoint, ".absmax") || has_name_ending(checkpoint, ".quant_map"))
    decode_weights(checkpoint, "", [&](PackedWeight& weight) { return decode_bnb_4bit(weight, tables); });
  if (has_name_ending(checkpoint, "SCB")) decode_weights(checkpoint, "weight", decode_llm_int8);
}

}  // namespace

CheckpointLayout bitsandbytes_layout() {
  return {.name = "bitsandbytes",
          .recognizes =
              [](const RawCheckpoint& checkpoint) { return may_be_method(checkpoint, {"bitsandbytes"}); },
          .decode = decode_bitsandbytes};
}

}  // namespace quantscope
