#include "engine/checkpoints/layouts/gguf_scales.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

namespace quantscope {
namespace {

// Some models learn a tensor named NAME.scale, so the name alone is not enough.
bool is_gguf_scale_of(const TensorInfo& scale, const TensorInfo& weight) {
  if (!weight.has_values() || weight.shape.size() < 2 || scale.stored_type != "f32") return false;
  const bool needs_scale = weight.stored_type == "nvfp4" || weight.stored_type == "f8_e4m3";
  if (scale.elements == 1) return needs_scale || weight.name.starts_with("blk.");
  return needs_scale && weight.shape.size() == 3 && scale.elements == weight.shape[0];
}

RangeReader times_gguf_scale(const StoredTensor& weight, const StoredTensor& scale) {
  return [read = weight.read, dtype = weight.info.dtype, read_scale = scale.read,
          span = weight.info.elements / scale.info.elements](Range values, void* out) {
    auto* next = static_cast<float*>(out);
    if (dtype == DType::f32) {
      read(values, next);
    } else {
      std::vector<double> stored(values.size());
      read(values, stored.data());
      convert_to_float({stored.data(), dtype, values.size()}, next);
    }
    while (!values.empty()) {
      const Count index = values.begin / span;
      const Count count = std::min(values.end, (index + 1) * span) - values.begin;
      float factor = 0;
      read_scale({index, index + 1}, &factor);
      next = std::transform(next, next + count, next, [factor](float value) { return value * factor; });
      values.begin += count;
    }
  };
}

}  // namespace

void absorb_gguf_scales(RawCheckpoint& checkpoint) {
  constexpr std::string_view kScale = ".scale";
  constexpr std::string_view kWeight = ".weight";
  std::map<std::string, const StoredTensor*> scales;
  for (const StoredTensor& tensor : checkpoint.tensors) {
    const std::string& name = tensor.info.name;
    if (name.ends_with(kScale)) scales[name.substr(0, name.size() - kScale.size()).append(kWeight)] = &tensor;
  }
  std::set<std::string>& absorbed = checkpoint.absorbed;
  for (StoredTensor& weight : checkpoint.tensors) {
    const auto found = scales.find(weight.info.name);
    if (found == scales.end() || !is_gguf_scale_of(found->second->info, weight.info)) continue;
    const StoredTensor& scale = *found->second;
    weight.read = times_gguf_scale(weight, scale);
    weight.info.dtype = DType::f32;
    weight.info.bytes += scale.info.bytes;
    absorbed.insert(scale.info.name);
  }
  std::erase_if(checkpoint.tensors,
                [&](const StoredTensor& tensor) { return absorbed.contains(tensor.info.name); });
}

}  // namespace quantscope
