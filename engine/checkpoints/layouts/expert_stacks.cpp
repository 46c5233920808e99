// A mixture of experts may store all experts of a layer as one tensor of three axes. Each becomes a matrix of
// its own, named NAME.0, NAME.1 and so on.
#include <algorithm>

#include <array>
#include "engine/checkpoints/layouts/checkpoint_layout.h"
#include "engine/core/text.h"
#include "engine/io/limits.h"

namespace quantscope {
namespace {

bool is_expert_stack(const StoredTensor& tensor) {
  const TensorInfo& info = tensor.info;
  if (info.shape.size() != 3 || info.elements == 0 || !info.is_parameter()) return false;
  if (info.bytes < info.shape[0]) return false;  // the shape of an unknown type has not been checked
  constexpr std::array kEndings = {"_exps.weight", ".input_linear.weight", ".output_linear.weight",
                                   ".mlp1_weight", ".mlp2_weight"};
  const std::vector<std::string> parts = split(info.name, '.');
  return std::ranges::any_of(kEndings, [&](const char* ending) { return info.name.ends_with(ending); }) ||
         std::ranges::count(parts, "experts") > 0 || std::ranges::count(parts, "switch_mlp") > 0;
}

StoredTensor expert_of(const StoredTensor& stack, Count expert) {
  StoredTensor slice{stack.info, stack.file};
  TensorInfo& info = slice.info;
  info.name += '.' + std::to_string(expert);
  info.stack_index = expert;
  info.elements /= info.shape[0];
  info.bytes /= info.shape[0];
  info.shape.erase(info.shape.begin());
  const Count first = expert * (info.strides.empty() ? info.elements : info.strides[0]);
  if (!info.strides.empty()) set_strides(info, {stack.info.strides[1], stack.info.strides[2]});
  slice.read = [first, read = stack.read](Range values, void* out) {
    read({first + values.begin, first + values.end}, out);
  };
  return slice;
}

void slice_expert_stacks(RawCheckpoint& checkpoint) {
  StoredTensors& tensors = checkpoint.tensors;
  Count total = 0;
  for (const StoredTensor& tensor : tensors)
    check_tensor_count(*tensor.file, total += is_expert_stack(tensor) ? tensor.info.shape[0] : 1);
  StoredTensors sliced;
  sliced.reserve(total);
  Count name_bytes = 0;
  for (StoredTensor& tensor : tensors) {
    if (!is_expert_stack(tensor)) {
      sliced.push_back(std::move(tensor));
      continue;
    }
    name_bytes += tensor.info.name.size() * tensor.info.shape[0];
    if (name_bytes > limits::kHeaderBytes)
      tensor.file->fail("its experts' names are longer than the limit of " +
                        std::to_string(limits::kHeaderBytes) + " bytes");
    for (Count expert = 0; expert < tensor.info.shape[0]; ++expert)
      sliced.push_back(expert_of(tensor, expert));
  }
  tensors = std::move(sliced);
}

}  // namespace

CheckpointLayout expert_stacks_layout() {
  return {.name = "expert-stacks",
          .recognizes =
              [](const RawCheckpoint& checkpoint) {
                return std::ranges::any_of(checkpoint.tensors, is_expert_stack);
              },
          .decode = slice_expert_stacks};
}

}  // namespace quantscope
