#include "engine/checkpoints/layouts/optimizer/parameter_order.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "engine/core/text.h"

namespace quantscope {
namespace {

// Two modules with the same parent are in the order of `modules`. tests/checkpoints/optimizer_state_test.cpp
// compares each type with the order that transformers gives.
struct ModuleOrder {
  std::string_view model_types;
  std::string_view modules;
};

constexpr auto kModuleOrders = std::to_array<ModuleOrder>({
    {"llama mistral qwen2 qwen3 gemma gemma2 gemma3_text granite olmo olmo2 phi3 smollm3 cohere",
     "model embed_tokens layers self_attn q_proj k_proj v_proj o_proj qkv_proj q_norm k_norm mlp gate_proj "
     "up_proj "
     "gate_up_proj down_proj input_layernorm post_attention_layernorm pre_feedforward_layernorm "
     "post_feedforward_layernorm norm lm_head score"},
    {"gpt2", "transformer wte wpe h ln_1 attn ln_2 mlp c_attn c_fc c_proj ln_f lm_head score"},
    {"gpt_neox",
     "gpt_neox embed_in layers input_layernorm post_attention_layernorm attention query_key_value dense mlp "
     "dense_h_to_4h dense_4h_to_h final_layer_norm embed_out lm_head score"},
    {"bert roberta xlm-roberta",
     "bert roberta embeddings encoder attention self query key value intermediate output dense LayerNorm "
     "pooler"},
    {"t5 mt5",
     "shared encoder decoder block SelfAttention EncDecAttention q k v o DenseReluDense wi wi_0 wi_1 wo "
     "layer_norm "
     "final_layer_norm lm_head"},
});

// Returns the first parts in which the names differ. One is empty if its name ends first.
std::pair<std::string, std::string> differing_parts(const std::string& a, const std::string& b) {
  const std::size_t common = std::ranges::mismatch(a, b).in1 - a.begin();
  const std::size_t begin = common == 0 ? 0 : a.rfind('.', common - 1) + 1;
  return {a.substr(begin, a.find('.', begin) - begin), b.substr(begin, b.find('.', begin) - begin)};
}

}  // namespace

ParameterOrder::ParameterOrder(const std::string& model_type) {
  for (const auto& [model_types, modules] : kModuleOrders) {
    if (std::ranges::count(split(model_types, ' '), model_type) == 0) continue;
    for (const std::string& module : split(modules, ' ')) ranks_.emplace(module, ranks_.size() + 2);
  }
}

bool ParameterOrder::less(const std::string& a, const std::string& b) const {
  const auto key = [this](const std::string& part, const std::string& name) {
    const auto found = ranks_.find(part);
    const std::size_t rank = part == "weight"        ? 0
                             : part == "bias"        ? 1
                             : found != ranks_.end() ? found->second
                                                     : SIZE_MAX;
    return std::tuple(rank, parse_count(part).value_or(0), part, name.size());
  };
  const auto [first, second] = differing_parts(a, b);
  return key(first, a) < key(second, b);
}

bool ParameterOrder::is_known(const std::string& a, const std::string& b) const {
  const auto [first, second] = differing_parts(a, b);
  const auto is_own = [](const std::string& part) { return part == "weight" || part == "bias"; };
  return (parse_count(first) && parse_count(second)) || (is_own(first) && is_own(second)) ||
         (ranks_.contains(first) && ranks_.contains(second));
}

bool escapes_weight_decay(const std::string& name) {
  const std::string lower = lower_case(name);
  return std::ranges::any_of(std::array{"bias", "norm", "ln_"},
                             [&](const char* part) { return lower.find(part) != std::string::npos; });
}

}  // namespace quantscope
