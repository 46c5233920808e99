#include "engine/checkpoints/synthetic/sample_lm.h"

#include <fmt/format.h>

#include <cstring>

#include "engine/checkpoints/synthetic/generated_source.h"

namespace quantscope {

// The values of all tensors in half precision, in the order in which they are added below.
std::string_view sample_lm_weights();

std::unique_ptr<TensorSource> open_sample_lm() {
  constexpr std::int64_t kVocabulary = 256;
  constexpr std::int64_t kWidth = 64;
  constexpr std::int64_t kHead = 32;
  constexpr std::int64_t kHidden = 192;
  constexpr std::int64_t kLayers = 4;
  std::vector<GeneratedTensor> tensors;
  const char* next = sample_lm_weights().data();
  const auto add = [&](const std::string& name, const Shape& shape) {
    tensors.push_back({name + ".weight", shape, [stored = next](Range values, float* out) {
                         std::vector<math::Half> halves(values.size());
                         std::memcpy(halves.data(), stored + values.begin * sizeof(math::Half),
                                     values.size() * sizeof(math::Half));
                         convert_to_float({halves.data(), DType::f16, halves.size()}, out);
                       }});
    next += element_count(shape).value_or(0) * sizeof(math::Half);
  };
  add("lm_head", {kVocabulary, kWidth});
  add("model.embed_tokens", {kVocabulary, kWidth});
  for (int layer = 0; layer < kLayers; ++layer) {
    for (const auto& [role, shape] : {std::pair<const char*, Shape>("input_layernorm", {kWidth}),
                                      {"mlp.down_proj", {kWidth, kHidden}},
                                      {"mlp.gate_proj", {kHidden, kWidth}},
                                      {"mlp.up_proj", {kHidden, kWidth}},
                                      {"post_attention_layernorm", {kWidth}},
                                      {"self_attn.k_proj", {kHead, kWidth}},
                                      {"self_attn.o_proj", {kWidth, kWidth}},
                                      {"self_attn.q_proj", {kWidth, kWidth}},
                                      {"self_attn.v_proj", {kHead, kWidth}}})
      add(fmt::format("model.layers.{}.{}", layer, role), shape);
  }
  add("model.norm", {kWidth});
  return make_generated_source(kSampleLm, std::move(tensors),
                               {{"model_type", std::string("mistral")},
                                {"vocab_size", kVocabulary},
                                {"hidden_size", kWidth},
                                {"intermediate_size", kHidden},
                                {"num_hidden_layers", kLayers},
                                {"num_attention_heads", kWidth / kHead},
                                {"num_key_value_heads", std::int64_t{1}},
                                {"sliding_window", std::int64_t{32}}});
}

}  // namespace quantscope
