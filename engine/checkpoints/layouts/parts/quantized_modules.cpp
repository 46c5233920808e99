// The state of torch.ao.nn.quantized modules. Their weights and biases get the names that they have in the
// unquantized model, and the scales of their activations are buffers.
#include <algorithm>
#include <array>
#include <set>

#include "engine/checkpoints/layouts/checkpoint_layout.h"
#include "engine/io/tensor_parts.h"

namespace quantscope {
namespace {

constexpr auto kPackedParameterNames = std::to_array<std::pair<std::string_view, const char*>>({
    {"_packed_params._packed_params.0", "weight"},
    {"_packed_params._packed_params.1", "bias"},
    {"_packed_params._packed_weight", "weight"},
    {"_packed_params.weight", "weight"},
    {"_packed_params.bias", "bias"},
});

bool is_of_quantized_module(const StoredTensor& tensor) {
  return tensor.info.name.find("_packed_params.") != std::string::npos ||
         (tensor.parts && tensor.parts->text("library") == "torch");
}

void rename_packed_parameters(RawCheckpoint& checkpoint) {
  std::set<std::string> names;
  for (const StoredTensor& tensor : checkpoint.tensors) names.insert(tensor.info.name);
  for (StoredTensor& tensor : checkpoint.tensors) {
    TensorInfo& info = tensor.info;
    const std::string module = info.name.substr(0, info.name.rfind('.') + 1);
    if (info.name == module + "scale" && info.elements == 1 && names.contains(module + "zero_point"))
      mark_as_buffer(info, "the scale of quantized activations");
    for (const auto& [ending, plain] : kPackedParameterNames) {
      if (!info.name.ends_with(ending)) continue;
      std::string name = info.name.substr(0, info.name.size() - ending.size()) + plain;
      if (names.insert(name).second) info.name = std::move(name);
    }
  }
}

}  // namespace

CheckpointLayout quantized_modules_layout() {
  return {.name = "quantized-modules",
          .recognizes =
              [](const RawCheckpoint& checkpoint) {
                return std::ranges::any_of(checkpoint.tensors, is_of_quantized_module);
              },
          .decode = rename_packed_parameters};
}

}  // namespace quantscope
