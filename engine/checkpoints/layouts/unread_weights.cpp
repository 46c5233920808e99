// Finds the packed weights that no layout has decoded, so that their codes are not taken for buffers, nor
// their scales for weights.
#include <algorithm>
#include <array>
#include <map>

#include "engine/checkpoints/layouts/packed_weights.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

// Integers of 64 bits and booleans are indices and masks in every scheme that we know.
bool may_be_codes(const StoredTensor& array) {
  const TensorInfo& info = array.info;
  return info.use == TensorKind::weight && !info.has_values() && holds_numbers(info) && info.remark.empty() &&
         info.stored_type != "i64";
}

bool is_named_as_codes(const std::string& own) {
  constexpr std::array kWords = {"weight", "kernel", "code", "packed", "qdata", "w_q", "compressed"};
  return std::ranges::any_of(kWords, [lowered = lower_case(own)](const char* word) {
    return lowered.find(word) != std::string::npos;
  });
}

// A module keeps its bias and a plain weight apart from the arrays of a packed one.
bool belongs_to_codes(const StoredTensor& array) {
  const TensorInfo& info = array.info;
  return info.use == TensorKind::weight && !info.name.ends_with("bias") &&
         !(info.has_values() && info.name.ends_with("weight"));
}

RangeReader refuse_packed_weight(PackedWeight& weight) {
  if (!may_be_codes(weight.codes())) return {};
  const std::string own = weight.widen_to_module();
  std::vector<const StoredTensor*> arrays = weight.arrays_of_module();
  std::erase_if(arrays, [](const StoredTensor* array) { return !belongs_to_codes(*array); });
  const bool has_scales = std::ranges::any_of(arrays, [&](const StoredTensor* array) {
    return !weight.stem().empty() &&
           array->info.name.find("scale", weight.stem().size()) != std::string::npos;
  });
  const std::string method = weight.config().quantization.method();
  const bool is_matrix = weight.codes().info.shape.size() > 1;
  if (!has_scales && !(is_named_as_codes(own) && is_matrix) && (method.empty() || !is_matrix)) return {};
  if (!weight.stem().empty()) {
    const auto is_larger = [&](const StoredTensor* array) {
      return may_be_codes(*array) && array->info.bytes > weight.codes().info.bytes;
    };
    if (std::ranges::any_of(arrays, is_larger)) return {};  // That array will stand for the weight.
    for (const StoredTensor* array : arrays) weight.take(array->info.name.substr(weight.stem().size()));
    if (!weight.stem().ends_with("experts.")) weight.name_as("weight", weight.info.stored_type);
  }
  PackedWeight::give_up(method.empty() ? "it is packed in a way that is not known"
                                       : "this packing of quant_method '" + method + "' is not known");
}

}  // namespace

CheckpointLayout unread_weights_layout() {
  return {.name = "unread",
          .recognizes =
              [](const RawCheckpoint& checkpoint) {
                return std::ranges::any_of(checkpoint.tensors, may_be_codes);
              },
          .decode = [](RawCheckpoint& checkpoint) { decode_weights(checkpoint, "", refuse_packed_weight); }};
}

}  // namespace quantscope
