#include "engine/checkpoints/runtimes/mixtures.h"

#include <algorithm>

#include "engine/formats/registry.h"
#include "engine/model/graph_builder.h"

namespace quantscope {
namespace {

// The rules are those of llama_tensor_get_type() in llama.cpp, for the architectures that we run.
class MixtureRules {
 public:
  MixtureRules(const LanguageModel& model, const Mixture& mixture, bool has_imatrix)
      : model_(model), mixture_(mixture), has_imatrix_(has_imatrix), layers_(model.graph.layers.size()) {
    const RunSettings settings(model.catalog());
    shared_heads_ = settings.count(Hyperparameter::heads) / settings.count(Hyperparameter::kv_heads);
    has_eight_experts_ = settings.number(Hyperparameter::experts) == 8;
  }

  [[nodiscard]] std::string type_of(const WeightId& weight) const {
    const Count columns = shape_of(model_.catalog(), model_.places.at(weight)).inputs;
    const auto holds = [&](const std::string& type) { return parse_format(type).obstacle(columns).empty(); };
    static const std::map<std::string, std::string> fallbacks = {{"iq4_xs", "iq4_nl"}, {"q2_k", "q4_0"},
                                                                 {"q3_k", "q4_0"},     {"q4_k", "q5_0"},
                                                                 {"q5_k", "q5_1"},     {"q6_k", "q8_0"}};
    std::string type = wanted_type(weight);
    if (!holds(type) && fallbacks.contains(type)) type = fallbacks.at(type);
    return holds(type) ? type : "f16";
  }

 private:
  [[nodiscard]] bool is(std::initializer_list<const char*> names) const {
    return std::ranges::count(names, mixture_.name) > 0;
  }

  // The first and the last eighth of the layers, and every third between them.
  [[nodiscard]] bool gets_more_bits(Count layer) const {
    return layer < layers_ / 8 || layer >= 7 * layers_ / 8 || (layer - layers_ / 8) % 3 == 2;
  }

  [[nodiscard]] std::string wanted_type(const WeightId& weight) const {
    using enum WeightRole;
    if (weight.role == output || (weight.role == embedding && model_.ties_embeddings()))
      return is({"Q8_0"}) ? "q8_0" : "q6_k";
    const bool is_value = weight.role == value || weight.role == qkv;
    if (has_eight_experts_ && (is_value || weight.role == key)) return "q8_0";
    if (is_value) {
      // The 70B models share each head of values among many queries.
      const std::string type = value_type(weight.layer);
      const std::string_view name = model_.architecture->gguf_name;
      const bool is_70b = layers_ == 80 && (name == "qwen2" || (name == "llama" && shared_heads_ > 1));
      return is_70b && (type == "q3_k" || type == "q4_k") ? "q5_k" : type;
    }
    if (weight.role == down || weight.role == expert_down) return down_type(weight.layer);
    return weight.role == attention_output ? attention_output_type() : mixture_.type;
  }

  [[nodiscard]] std::string value_type(Count layer) const {
    if (is({"Q2_K"})) return shared_heads_ >= 4 ? "q4_k" : "q3_k";
    if (is({"Q3_K_M"})) return layer < 2 ? "q5_k" : "q4_k";
    if (is({"Q3_K_L"}) || (is({"IQ4_NL", "IQ4_XS"}) && shared_heads_ >= 4) || (is({"Q4_K_S"}) && layer < 4))
      return "q5_k";
    return is({"Q4_K_M", "Q5_K_M"}) && gets_more_bits(layer) ? "q6_k" : mixture_.type;
  }

  [[nodiscard]] std::string down_type(Count layer) const {
    if (is({"Q2_K"})) return "q3_k";
    if (is({"Q3_K_M"})) return layer < layers_ / 16 ? "q5_k" : "q4_k";
    if (is({"Q3_K_L"})) return "q5_k";
    if (is({"Q4_K_M", "Q5_K_M"}) && gets_more_bits(layer)) return "q6_k";
    if (layer >= layers_ / 8) return mixture_.type;
    if (is({"Q4_K_S"}) || (is({"IQ4_NL", "IQ4_XS"}) && !has_imatrix_)) return "q5_k";
    if (is({"Q4_0", "Q5_0"}) && has_imatrix_) return is({"Q4_0"}) ? "q4_1" : "q5_1";
    return mixture_.type;
  }

  [[nodiscard]] std::string attention_output_type() const {
    if (has_eight_experts_)
      return is({"Q2_K", "Q3_K_S", "Q3_K_M", "IQ4_NL", "IQ4_XS", "Q4_K_S", "Q4_K_M"}) ? "q5_k"
                                                                                      : mixture_.type;
    return is({"Q2_K"}) ? "q3_k" : is({"Q3_K_M"}) ? "q4_k" : is({"Q3_K_L"}) ? "q5_k" : mixture_.type;
  }

  const LanguageModel& model_;
  const Mixture& mixture_;
  bool has_imatrix_;
  Count layers_;
  Count shared_heads_;  // the query heads for each head of keys
  bool has_eight_experts_;
};

}  // namespace

const std::vector<Mixture>& mixtures() {
  static const std::vector<Mixture> all = {
      {"Q2_K", "q2_k", 10},     {"Q3_K_S", "q3_k", 11},   {"Q3_K_M", "q3_k", 12}, {"Q3_K_L", "q3_k", 13},
      {"IQ4_XS", "iq4_xs", 30}, {"IQ4_NL", "iq4_nl", 25}, {"Q4_0", "q4_0", 2},    {"Q4_1", "q4_1", 3},
      {"Q4_K_S", "q4_k", 14},   {"Q4_K_M", "q4_k", 15},   {"Q5_0", "q5_0", 8},    {"Q5_1", "q5_1", 9},
      {"Q5_K_S", "q5_k", 16},   {"Q5_K_M", "q5_k", 17},   {"Q6_K", "q6_k", 18},   {"Q8_0", "q8_0", 7}};
  return all;
}

std::vector<std::string> mixture_names() {
  std::vector<std::string> names(mixtures().size());
  std::ranges::transform(mixtures(), names.begin(), &Mixture::name);
  return names;
}

bool is_mixed(const LanguageModel& model, const WeightId& weight) {
  return model.is_matrix(weight) && weight.role != WeightRole::router && weight.role != WeightRole::positions;
}

Recipe mixture_recipe(const LanguageModel& model, const std::string& name, bool has_imatrix) {
  const MixtureRules rules(model, *std::ranges::find(mixtures(), name, &Mixture::name), has_imatrix);
  Recipe recipe{std::vector<Treatment>(model.catalog().tensors.size(), {.is_ignored = true}), name};
  std::map<std::string, std::shared_ptr<const Format>> formats;
  for (const auto& [weight, place] : model.places) {
    recipe.weights[place.tensor] = {};
    if (!is_mixed(model, weight)) continue;
    const std::string type = rules.type_of(weight);
    if (!formats.contains(type)) formats[type] = std::make_shared<const Format>(parse_format(type));
    recipe.weights[place.tensor] = {formats[type], model.output_axis(weight)};
  }
  return recipe;
}

}  // namespace quantscope
