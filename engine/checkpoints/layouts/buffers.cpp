// Marks the tensors that a model stores but does not learn, so that they do not count as weights.
#include <algorithm>
#include <initializer_list>

#include "engine/checkpoints/layouts/checkpoint_layout.h"

namespace quantscope {
namespace {

// Returns what the tensor is, or null if it is no buffer that we know by its name.
const char* buffer_remark(const TensorInfo& info, bool is_quantized_model) {
  const std::string_view own = std::string_view(info.name).substr(info.name.rfind('.') + 1);
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, own) > 0;
  };
  const bool is_square_mask = own == "bias" && info.shape.size() == 4 && info.shape[0] == 1 &&
                              info.shape[1] == 1 && info.shape[2] == info.shape[3];
  if (is_square_mask || is_one_of({"masked_bias", "causal_mask"})) return "an attention mask";
  if (is_one_of({"inv_freq", "cos_cached", "sin_cached"})) return "a table of rotary positions";
  if (is_one_of({"weight_mask", "bias_mask"})) return "a pruning mask";
  if (is_one_of({"running_mean", "running_var"})) return "a running statistic";
  if (is_quantized_model && info.shape.size() < 2 &&
      is_one_of({"input_scale", "input_scale_ub", "input_global_scale", "input_zero_point", "output_scale",
                 "output_zero_point", "activation_scale", "pre_quant_scale", "qscale_act", "scale_input",
                 "q_scale", "k_scale", "v_scale", "kv_scale", "prob_scale"}))
    return "a scale of activations";
  return nullptr;
}

void mark_buffers(RawCheckpoint& checkpoint) {
  const bool is_quantized = !checkpoint.absorbed.empty() || !checkpoint.config.quantization.method().empty();
  for (StoredTensor& tensor : checkpoint.tensors) {
    if (tensor.info.use != TensorKind::weight) continue;
    if (const char* remark = buffer_remark(tensor.info, is_quantized)) mark_as_buffer(tensor.info, remark);
  }
}

}  // namespace

CheckpointLayout buffers_layout() {
  return {.name = "buffers", .recognizes = [](const RawCheckpoint&) { return true; }, .decode = mark_buffers};
}

}  // namespace quantscope
