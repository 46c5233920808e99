// What we know of each architecture: the roles of its weights, their names in Hugging Face checkpoints and in
// GGUF files, what llama.cpp's converter does to them, and what the model computes. Each has a file in
// architectures/.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/tensor_source.h"

namespace quantscope {

enum class Naming : std::uint8_t { hugging_face, gguf };

inline Naming naming_of(const Catalog& catalog) {
  return catalog.is_gguf ? Naming::gguf : Naming::hugging_face;
}

enum class WeightRole : std::uint8_t {
  embedding,
  positions,
  output_norm,
  output,
  attention_norm,
  query,
  key,
  value,
  qkv,
  query_norm,
  key_norm,
  attention_output,
  post_attention_norm,
  ffn_norm,
  gate,
  up,
  down,
  post_ffn_norm,
  router,
  expert_gate,
  expert_up,
  expert_down,
  shared_router,
  shared_gate,
  shared_up,
  shared_down
};

// How a weight in GGUF differs from the one in the Hugging Face checkpoint.
enum class WeightChange : std::uint8_t {
  none,
  paired_rows,  // Rope turns rows i and i + half of a head together. GGUF makes them neighbours.
  plus_one,     // Gemma scales by 1 + weight, and GGUF stores that sum.
  transposed,   // GPT-2's Conv1D is in by out, and GGUF is out by in.
};

// The name of a stored tensor, without wrappers such as `model.` and without `.weight` or `.bias`. The first
// # is the layer. A second one is the expert, whose number otherwise ends the name of a slice of a stack.
struct WeightName {
  std::string_view pattern;
  std::vector<WeightRole> roles;  // several if the tensor holds their rows one after another
};

// The settings that decide what a model computes; see hyperparameters.h.
enum class Hyperparameter : std::uint8_t {
  layers,
  width,
  ffn_width,
  heads,
  kv_heads,
  head_size,
  context,
  vocabulary,
  norm_epsilon,
  rope_base,
  local_rope_base,
  rope_scaling,
  rope_factor,
  rope_original_context,
  sliding_window,
  experts,
  experts_used,
  expert_width,
  shared_expert_width,
  attention_softcap,
  logit_softcap
};

using WeightNames = std::vector<WeightName>;

class GraphBuilder;
class RunSettings;

struct Architecture {
  std::vector<std::string_view> model_types;  // in config.json
  std::string_view gguf_name;                 // general.architecture
  WeightNames names;                          // Hugging Face's. GGUF's are the same for all architectures
  std::map<WeightRole, WeightChange> changes;
  std::map<Hyperparameter, double> defaults;  // what transformers assumes where a config is silent
  void (*build)(GraphBuilder&) = nullptr;     // null if we cannot run it
  bool drops_padding = false;  // whether the converter cuts the embeddings down to the tokenizer's size
  // Returns a layer's sliding window, or 0 if it has none. It is null if no layer ever has one.
  Count (*window)(const RunSettings&, Count layer) = nullptr;
  std::vector<WeightRole> biased;  // the weights that have a bias whatever the config says
};

const std::vector<Architecture>& architectures();

// Returns a GGUF file's general.architecture, or the model_type of a config's language model. It is empty if
// the source does not say.
std::string architecture_name(const Catalog& catalog);
// Returns null if that name is not in our table.
const Architecture* architecture_of(const Catalog& catalog);

// One weight or bias of a model, whatever it is called and however it is stored.
struct WeightId {
  WeightRole role;
  bool is_bias = false;
  Count layer = 0;
  std::optional<Count> expert;  // empty also for a whole stack

  [[nodiscard]] WeightId bias() const { return {role, true, layer, expert}; }
  auto operator<=>(const WeightId&) const = default;
};

// Returns the weights in the tensor of this name, in the order of its rows. Most tensors hold one, and a name
// that the architecture lacks holds none.
std::vector<WeightId> weights_named(const Architecture& architecture, Naming naming, const std::string& name);
// Returns the name of the tensor that holds only this weight, which the architecture must have. A stack of
// experts in GGUF has one name for all of them.
std::string weight_name(const Architecture& architecture, Naming naming, const WeightId& weight);

WeightChange change_of(const Architecture& architecture, const WeightId& weight);

}  // namespace quantscope
