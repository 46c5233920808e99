// FP8 weights, each with a separate tensor of scales for the whole weight, for its rows or for blocks of it.
// They are read as float32, multiplied by their scales.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "engine/checkpoints/layouts/tensor_finder.h"
#include "engine/core/text.h"
#include "engine/math/coding.h"

namespace quantscope {
namespace {

using ByteTable = std::array<float, 256>;

ByteTable make_byte_table(int exponent_bits, bool has_infinity) {
  const int fraction_bits = 7 - exponent_bits;
  const int top = (1 << exponent_bits) - 1;
  ByteTable table{};
  for (int code = 0; code < 128; ++code) {
    const int exponent = code >> fraction_bits;
    const int fraction = code & ((1 << fraction_bits) - 1);
    float value = std::ldexp(static_cast<float>(exponent == 0 ? fraction : fraction + (1 << fraction_bits)),
                             std::max(exponent, 1) - top / 2 - fraction_bits);
    if (code == 127 || (has_infinity && exponent == top)) value = fraction == 0 ? INFINITY : NAN;
    table[code] = value;
    table[code + 128] = -value;
  }
  return table;
}

// Returns the value of each byte of this type, or null if it is not an 8-bit float type that we decode.
const ByteTable* byte_table_for(const std::string& type) {
  static const ByteTable e4m3 = make_byte_table(4, false);
  static const ByteTable e5m2 = make_byte_table(5, true);
  static const ByteTable e8m0 = [] {
    ByteTable powers{};
    for (int code = 0; code < 256; ++code) powers[code] = code == 255 ? NAN : std::ldexp(1.0F, code - 127);
    return powers;
  }();
  return type == "f8_e4m3" ? &e4m3 : type == "f8_e5m2" ? &e5m2 : type == "f8_e8m0" ? &e8m0 : nullptr;
}

RangeReader as_float_reader(const StoredTensor& tensor) {
  return [read = tensor.read, table = byte_table_for(tensor.info.stored_type), dtype = tensor.info.dtype](
             Range values, void* out) {
    std::vector<std::uint8_t> stored(values.size() * (table != nullptr ? 1 : size_of(dtype)));
    read(values, stored.data());
    if (table == nullptr)
      return convert_to_float({stored.data(), dtype, values.size()}, static_cast<float*>(out));
    std::ranges::transform(stored, static_cast<float*>(out),
                           [table](std::uint8_t code) { return (*table)[code]; });
  };
}

// One axis of a weight: its length, how many values along it share a scale, and how many scales that makes.
struct ScaledAxis {
  Count extent;
  Count block;
  Count scales;
};

// Several block lengths may fit the shapes. The config's length is preferred, and then the usual 128.
std::optional<Count> block_length_for(Count extent, Count scales, Count from_config) {
  if (scales == 0 || scales > extent) return std::nullopt;
  const Count even = extent % scales == 0 ? extent / scales : 0;
  for (const Count block : {from_config, Count{128}, even, std::bit_ceil(math::divide_up(extent, scales))}) {
    if (block > 0 && math::divide_up(extent, block) == scales) return block;
  }
  return std::nullopt;
}

// Returns nothing if the shape of the scales does not fit the weight.
std::vector<ScaledAxis> scaled_axes(const TensorInfo& weight, const TensorInfo& scale,
                                    const Shape& config_block) {
  if (scale.elements == 1) return {{kMaxElements, kMaxElements, 1}};
  if (scale.shape.size() > weight.shape.size() ||
      (scale.shape.size() == 1 && scale.shape[0] != weight.shape[0]))
    return {};
  std::vector<ScaledAxis> axes;
  for (std::size_t i = 0; i < weight.shape.size(); ++i) {
    const Count scales = i < scale.shape.size() ? scale.shape[i] : 1;
    const std::size_t from_end = weight.shape.size() - i;
    const std::optional<Count> block =
        block_length_for(weight.shape[i], scales,
                         from_end <= config_block.size() ? config_block[config_block.size() - from_end] : 0);
    if (!block) return {};
    axes.push_back({weight.shape[i], *block, scales});
  }
  return axes;
}

RangeReader scaled_reader(RangeReader values_of, RangeReader scales_of, std::vector<ScaledAxis> axes) {
  return [values_of = std::move(values_of), scales_of = std::move(scales_of), axes = std::move(axes)](
             Range values, void* out) {
    values_of(values, out);
    const ScaledAxis& last = axes.back();
    std::vector<float> scales;
    Range held;
    for (auto* next = static_cast<float*>(out); !values.empty();) {
      Count first_of_row = 0;
      for (Count axis = axes.size() - 1, rest = values.begin / last.extent, stride = last.scales; axis-- > 0;
           rest /= axes[axis].extent, stride *= axes[axis].scales) {
        first_of_row += rest % axes[axis].extent / axes[axis].block * stride;
      }
      const Range columns{values.begin % last.extent,
                          std::min(last.extent, values.begin % last.extent + values.size())};
      if (const Range wanted{first_of_row + columns.begin / last.block,
                             first_of_row + math::divide_up(columns.end, last.block)};
          wanted != held) {
        held = wanted;
        scales.resize(held.size());
        scales_of(held, scales.data());
      }
      for (Count column = columns.begin; column < columns.end;) {
        const float scale = scales[first_of_row + column / last.block - held.begin];
        for (const Count end = std::min((column / last.block + 1) * last.block, columns.end); column < end;
             ++column)
          *next++ *= scale;
      }
      values.begin += columns.size();
    }
  };
}

// Returns the reason why the scales cannot be applied, or an empty string if they can.
std::string scale_problem(const TensorInfo& weight, const TensorInfo& scale,
                          const std::vector<ScaledAxis>& axes) {
  if (!scale.has_values() && byte_table_for(scale.stored_type) == nullptr)
    return "its scales are of type " + scale.stored_type;
  if (scale.elements > 1 && (!weight.strides.empty() || !scale.strides.empty()))
    return "it or its scales are a strided view";
  return axes.empty() ? "its scales of shape " + shape_text(scale.shape) + " do not fit it" : "";
}

// True if no config gave the block lengths, and other lengths would fit the shapes as plausibly.
bool is_guessed(const std::vector<ScaledAxis>& axes, const Shape& config_block) {
  return config_block.empty() && std::ranges::any_of(axes, [](const ScaledAxis& axis) {
           return axis.scales > 1 && axis.block * axis.scales != axis.extent &&
                  (axis.extent % axis.scales == 0 || axis.block != 128);
         });
}

StoredTensor* find_scale(const std::string& name, TensorFinder& find) {
  const std::string owner = name.substr(0, name.rfind('.') + 1);
  StoredTensor* scale = nullptr;
  for (const std::string& candidate :
       {name + "_scale_inv", name + "_scale", owner + "scale_weight", owner + "scale", owner + "_scale"}) {
    if (scale == nullptr && candidate != name &&
        (candidate.starts_with(name) || name == owner + "weight" || name == owner + "_data"))
      scale = find(candidate);
  }
  return scale;
}

bool is_fp8_weight(const StoredTensor& tensor) {
  const TensorInfo& info = tensor.info;
  return (info.stored_type == "f8_e4m3" || info.stored_type == "f8_e5m2") && info.remark.empty() &&
         info.content == TensorInfo::Content::undecoded;
}

void decode_fp8_weights(RawCheckpoint& checkpoint) {
  const Shape& config_block = checkpoint.config.fp8_block;
  Notices& notes = checkpoint.notes;
  TensorFinder find(checkpoint.tensors);
  std::vector<std::pair<StoredTensor*, StoredTensor>> decoded;
  std::vector<std::pair<StoredTensor*, std::string>> scales;
  std::vector<std::string> unscaled;
  std::vector<std::string> guessed;
  for (StoredTensor& weight : checkpoint.tensors) {
    if (!is_fp8_weight(weight)) continue;
    StoredTensor result{weight.info, weight.file, as_float_reader(weight)};
    result.info.content = TensorInfo::Content::floats;
    if (StoredTensor* scale = find_scale(weight.info.name, find)) {
      std::vector<ScaledAxis> axes = scaled_axes(weight.info, scale->info, config_block);
      result.info.scale_bytes = scale->info.bytes;
      if (const std::string problem = scale_problem(weight.info, scale->info, axes); !problem.empty()) {
        mark_undecoded(result.info, "not decoded, as " + problem);
      } else {
        if (is_guessed(axes, config_block)) guessed.push_back(weight.info.name);
        result.read = scaled_reader(result.read, as_float_reader(*scale), std::move(axes));
      }
      scales.emplace_back(scale, "the scale of " + weight.info.name);
    } else {
      unscaled.push_back(weight.info.name);
    }
    decoded.emplace_back(&weight, std::move(result));
  }
  for (auto& [place, result] : decoded) *place = std::move(result);
  for (const auto& [scale, remark] : scales) mark_as_part(scale->info, remark);
  if (!guessed.empty())
    notes.emplace_back(NoticeKind::ambiguous,
                       "Ambiguous: blocks of several lengths fit the scales of " + some_of(guessed) +
                           "; weight_block_size in a config.json beside the file would decide.");
  if (!unscaled.empty())
    notes.emplace_back("FP8 tensors with no scale beside them are read as they are: " + some_of(unscaled) +
                       ".");
}

}  // namespace

CheckpointLayout fp8_weights_layout() {
  return {.name = "fp8",
          .recognizes =
              [](const RawCheckpoint& checkpoint) {
                return std::ranges::any_of(checkpoint.tensors, is_fp8_weight);
              },
          .decode = decode_fp8_weights};
}

}  // namespace quantscope
