#include "engine/checkpoints/layouts/packed_weights.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <optional>
#include <set>

#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/math/coding.h"

namespace quantscope {
namespace {

class WeightGivenUp : public Error {
 public:
  using Error::Error;
};

// FP8 checkpoints nearly always have blocks of this length.
constexpr Count kUsualBlock = 128;

// Returns the first length that cuts the axis into this many blocks.
std::optional<Count> fitting_length(Count extent, Count blocks, std::initializer_list<Count> lengths) {
  for (const Count length : lengths) {
    if (length > 0 && math::divide_up(extent, length) == blocks) return std::min(length, extent);
  }
  return std::nullopt;
}

std::optional<Shape> stated_block(const Shape& shape, const Shape& blocks, const Shape& stated) {
  if (stated.size() > shape.size()) return std::nullopt;
  Shape block;
  for (std::size_t i = 0, unstated = shape.size() - stated.size(); i < shape.size(); ++i) {
    const auto length = fitting_length(shape[i], blocks[i], {i < unstated ? 1 : stated[i - unstated]});
    if (!length) return std::nullopt;
    block.push_back(*length);
  }
  return block;
}

// Returns nothing if the arrays are not in the decoder's layout.
std::optional<StoredTensor> decoded_weight(PackedWeight& weight, const WeightDecoder& decode) {
  TensorInfo& info = weight.info;
  RangeReader read;
  try {
    read = decode(weight);
    if (!read) return std::nullopt;
    info.content = TensorInfo::Content::floats;
    info.dtype = DType::f32;
    info.has_packed_shape = false;
  } catch (const WeightGivenUp& failure) {
    mark_undecoded(info, std::string("not decoded, as ") + failure.what());
  }
  info.bytes = 0;
  for (const StoredTensor* array : weight.taken()) info.bytes += array->info.bytes;
  return StoredTensor{std::move(info), weight.codes().file, std::move(read)};
}

}  // namespace

PackedWeight::PackedWeight(RawCheckpoint& checkpoint, const Arrays& arrays, const StoredTensor& codes,
                           std::string stem)
    : info(codes.info), checkpoint_(checkpoint), arrays_(arrays), stem_(std::move(stem)), taken_{&codes} {
  info.strides.clear();
  info.has_packed_shape = true;
}

const StoredTensor* PackedWeight::find(std::string_view ending) const {
  return find_named(stem_ + std::string(ending));
}

const StoredTensor* PackedWeight::find_named(const std::string& name) const {
  const auto found = arrays_.find(name);
  return found != arrays_.end() ? found->second : nullptr;
}

std::string PackedWeight::widen_to_module() {
  stem_.resize(stem_.rfind('.') + 1);
  return codes().info.name.substr(stem_.size());
}

std::vector<const StoredTensor*> PackedWeight::arrays_of_module() const {
  constexpr int kMostVisited = 64;  // so that a module of thousands of arrays does not take quadratic time
  std::vector<const StoredTensor*> found;
  auto next = arrays_.lower_bound(stem_);
  for (int i = 0; i < kMostVisited && next != arrays_.end() && next->first.starts_with(stem_); ++i, ++next) {
    if (next->first.find('.', stem_.size()) == std::string::npos) found.push_back(next->second);
  }
  return found;
}

const StoredTensor* PackedWeight::take(std::string_view ending) {
  const StoredTensor* array = find(ending);
  if (array != nullptr && std::ranges::count(taken_, array) == 0) taken_.push_back(array);
  return array;
}

void PackedWeight::name_as(std::string_view ending, std::string packing) {
  info.name = stem_ + std::string(ending);
  info.stored_type = std::move(packing);
}

void PackedWeight::set_shape(Shape shape) {
  const Count elements = element_count(shape).value_or(0);
  if (elements == 0) give_up("its shape " + shape_text(shape) + " is empty or too large");
  info.elements = elements;
  info.shape = std::move(shape);
  info.has_packed_shape = false;
}

void PackedWeight::give_up(const std::string& reason) {
  throw WeightGivenUp(reason);
}

const StoredTensor& PackedWeight::require(const StoredTensor* array, const char* what) {
  if (array == nullptr || array->info.elements == 0) give_up(fmt::format("its {} are missing", what));
  if (!holds_numbers(array->info))
    give_up(fmt::format("its {} are of type {}", what, array->info.stored_type));
  return *array;
}

const StoredTensor& PackedWeight::require(const StoredTensor* array, const char* what, const Shape& shape,
                                          std::string_view type) {
  const TensorInfo& found = require(array, what).info;
  if (!type.empty() && (found.stored_type != type || found.has_values() != dtype_named(type).has_value()))
    give_up(fmt::format("its {} are of type {}, not {}", what, found.stored_type, type));
  if (found.shape != shape && (found.elements > 1 || element_count(shape) != 1))
    give_up(fmt::format("its {} have shape {}, not {}", what, shape_text(found.shape), shape_text(shape)));
  return *array;
}

void PackedWeight::require_no_other_arrays() {
  if (!info.name.ends_with("weight")) return;
  const std::string start = info.name + '_';
  const std::set<const StoredTensor*> known(taken_.begin(), taken_.end());
  for (auto next = arrays_.lower_bound(start); next != arrays_.end() && next->first.starts_with(start);
       ++next) {
    if (!known.contains(next->second)) taken_.push_back(next->second);
  }
  if (taken_.size() > known.size()) give_up("the meaning of " + taken_.back()->info.name + " is not known");
}

Shape PackedWeight::block_for(const Shape& scales, const std::vector<Shape>& stated) {
  const Shape& shape = info.shape;
  if (element_count(scales) == 1) return shape;
  const std::string misfit = "its scales of shape " + shape_text(scales) + " do not fit it";
  if (scales.size() > shape.size() || (scales.size() == 1 && shape.size() > 1 && scales[0] != shape[0]))
    give_up(misfit);
  Shape blocks = scales;
  blocks.resize(shape.size(), 1);
  for (const Shape& candidate : stated) {
    if (std::optional<Shape> block = stated_block(shape, blocks, candidate)) return *block;
  }
  Shape block;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const Count even = shape[i] % blocks[i] == 0 ? shape[i] / blocks[i] : 0;
    const auto length = fitting_length(
        shape[i], blocks[i], {kUsualBlock, even, std::bit_ceil(math::divide_up(shape[i], blocks[i]))});
    if (!length) give_up(misfit);
    if (*length != even && (even > 0 || *length != kUsualBlock)) is_block_guessed_ = true;
    block.push_back(*length);
  }
  return block;
}

void decode_weights(RawCheckpoint& checkpoint, std::string_view ending, const WeightDecoder& decode) {
  if (!has_name_ending(checkpoint, ending)) return;
  StoredTensors& tensors = checkpoint.tensors;
  PackedWeight::Arrays arrays;
  for (const StoredTensor& tensor : tensors) arrays.emplace(tensor.info.name, &tensor);
  StoredTensors weights;
  std::set<const StoredTensor*> taken;
  std::vector<std::string> guessed;
  for (const StoredTensor& codes : tensors) {
    const std::string& name = codes.info.name;
    if (!name.ends_with(ending) || taken.contains(&codes) || !holds_numbers(codes.info) ||
        codes.info.use != TensorKind::weight)
      continue;
    PackedWeight weight(checkpoint, arrays, codes, name.substr(0, name.size() - ending.size()));
    std::optional<StoredTensor> result = decoded_weight(weight, decode);
    if (!result) continue;
    for (const StoredTensor* array : weight.taken()) {
      taken.insert(array);
      arrays.erase(array->info.name);
      checkpoint.absorbed.insert(array->info.name);
    }
    if (arrays.contains(result->info.name)) result->info.name = name;  // The file also has a plain copy.
    if (weight.is_block_guessed()) guessed.push_back(result->info.name);
    weights.push_back(std::move(*result));
  }
  if (!weights.empty()) {
    for (StoredTensor& tensor : tensors) {
      if (!taken.contains(&tensor)) weights.push_back(std::move(tensor));
    }
    tensors = std::move(weights);
  }
  if (!guessed.empty()) {
    checkpoint.notes.emplace_back(
        NoticeKind::ambiguous, "Ambiguous: blocks of several lengths fit the scales of " + some_of(guessed) +
                                   "; weight_block_size in a config.json beside the file would decide.");
  }
}

bool may_be_method(const RawCheckpoint& checkpoint, std::initializer_list<std::string_view> methods) {
  const std::string& method = checkpoint.config.quantization.method();
  return method.empty() || std::ranges::count(methods, method) > 0;
}

bool has_name_ending(const RawCheckpoint& checkpoint, std::string_view ending) {
  return std::ranges::any_of(checkpoint.tensors,
                             [&](const StoredTensor& tensor) { return tensor.info.name.ends_with(ending); });
}

}  // namespace quantscope
