#include "engine/checkpoints/runtimes/gguf_settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/model/graph_builder.h"
#include "engine/model/hyperparameters.h"
#include "engine/model/rope.h"

namespace quantscope {
namespace {

// llama.cpp fixes much by the architecture's name that a config may set otherwise. So the settings are taken
// from the model's graph, and the graph is checked for what they cannot say.
class SettingsTranslation {
 public:
  explicit SettingsTranslation(const LanguageModel& model)
      : model_(model), config_(model.catalog()), name_(model.architecture->gguf_name) {}

  GgufSettings run() {
    made_.entries["general.architecture"] = name_;
    add_sizes();
    if (!model_.graph.has_position_embeddings) add_rope();
    // A graph shows a sliding window only if its context is longer.
    const ModelGraph graph = model_.graph.has_position_embeddings
                                 ? model_.graph
                                 : load_language_model(model_.source, kEndless).graph;
    for (const Layer& layer : graph.layers) {
      for (const Node& node : layer.nodes)
        std::visit([&](const auto& operation) { check(operation); }, node.operation);
      for (const WeightId& weight : layer.weights) check_weight(weight);
    }
    add_windows();
    return std::move(made_);
  }

 private:
  static constexpr Count kEndless = Count{1} << 32U;

  void set(const std::string& key, ModelSetting value) {
    made_.entries[name_ + '.' + key] = std::move(value);
  }
  void set_count(Hyperparameter which, Count count) {
    if (count >= kEndless) object(hyperparameter_key(model_.catalog(), which) + " is too large");
    set(gguf_key(which), static_cast<std::int64_t>(count));
  }
  void copy_number(Hyperparameter which) { set(gguf_key(which), config_.positive(which)); }
  void object(const std::string& reason) {
    if (made_.obstacle.empty()) made_.obstacle = reason;
  }

  // Returns 0 if the first layer has no such matrix.
  [[nodiscard]] Count outputs_of(const WeightId& weight) const {
    return model_.places.contains(weight) ? shape_of(model_.catalog(), model_.places.at(weight)).outputs : 0;
  }

  void add_sizes() {
    using enum Hyperparameter;
    for (const Hyperparameter which : {layers, width, heads, kv_heads, head_size})
      set_count(which, config_.count(which));
    set("attention.value_length", static_cast<std::int64_t>(config_.count(head_size)));
    set_count(vocabulary, model_.graph.vocabulary);
    const Count positions = outputs_of({WeightRole::positions});
    constexpr Count kUsualContext = 2048;
    set_count(context, positions > 0             ? positions
                       : config_.number(context) ? config_.count(context)
                                                 : kUsualContext);
    const Count of_expert = outputs_of({WeightRole::expert_up, false, 0, 0});
    set_count(ffn_width, std::max(outputs_of({WeightRole::up}), of_expert));
    set(positions > 0 ? "attention.layer_norm_epsilon" : gguf_key(norm_epsilon),
        config_.positive(norm_epsilon));
    if (model_.graph.logit_cap != 0) copy_number(logit_softcap);
    if (name_ == "qwen2" && outputs_of({WeightRole::query}) != model_.graph.width)
      object("its heads do not add up to its width");
    if (of_expert == 0) return;
    set_count(expert_width, of_expert);
    for (const Hyperparameter which : {experts, experts_used}) set_count(which, config_.count(which));
  }

  void add_rope() {
    using enum Hyperparameter;
    copy_number(rope_base);
    set("rope.dimension_count", static_cast<std::int64_t>(config_.count(head_size)));
    const std::string kind = std::get<std::string>(*hyperparameter(model_.catalog(), rope_scaling));
    if (kind == "linear" || kind == "yarn") {
      const Count longest = config_.number(context) ? config_.count(context) : 1;
      const Count unscaled =
          config_.number(rope_original_context) ? config_.count(rope_original_context) : longest;
      set(gguf_key(rope_scaling), kind);
      set(gguf_key(rope_factor),
          config_.number(rope_factor).value_or(static_cast<double>(longest) / static_cast<double>(unscaled)));
      if (kind == "yarn") set_count(rope_original_context, unscaled);
    }
    if (kind == "llama3" && name_ == "llama") made_.rope_divisors = rope_divisors(config_);
    if (name_ == "gemma3") copy_number(local_rope_base);

    const Catalog written{.is_gguf = true, .settings = made_.entries};
    const auto are_alike = [](const op::Rotate& a, const op::Rotate& b) {
      return std::ranges::equal(a.turns.get(), b.turns.get(),
                                [](float x, float y) { return std::abs(x - y) <= 1e-4F * std::abs(x); });
    };
    if (kind == "longrope" ||
        !are_alike(scaled_rope(config_, 2, {}), scaled_rope(RunSettings(written), 2, made_.rope_divisors)) ||
        (name_ == "gemma3" && !are_alike(local_rope(config_, 2), local_rope(RunSettings(written), 2))))
      object(fmt::format("its rope scaling, '{}', has settings that we cannot write to GGUF", kind));
  }

  void check(const auto& /*operation*/) {}
  void check(const op::Activate& activate) { check_activation(activate.activation); }

  void check(const op::AddExperts& mixture) {
    check_activation(mixture.activation);
    if (!mixture.renormalises) object("norm_topk_prob is false, and llama.cpp takes it as true");
  }

  void check(const op::Attend& attend) {
    windows_.push_back(attend.window < kEndless && !model_.graph.has_position_embeddings ? attend.window : 0);
    // It knows the one Gemma with another scale by its depth.
    const bool is_exception = name_ == "gemma3" && model_.graph.layers.size() == 62;
    const Count size =
        is_exception ? model_.graph.width / config_.count(Hyperparameter::heads) : attend.head_size;
    if (std::abs(attend.scale * std::sqrt(static_cast<double>(size)) - 1) > 1e-5)
      object("its attention scores have a scale that GGUF cannot store");
  }

  void check_activation(math::Activation activation) {
    using enum math::Activation::Kind;
    const bool is_gelu = name_ == "gemma3" || name_ == "gpt2";
    if (activation.kind != (is_gelu ? gelu_tanh : silu))
      object(fmt::format("llama.cpp runs this architecture with {}, and the config has another activation",
                         is_gelu ? "GELU in its tanh form" : "SiLU"));
  }

  void check_weight(const WeightId& weight) {
    using enum WeightRole;
    if (name_ == "qwen3moe" && weight.role == up) object("some of its layers have no experts");
    const bool may_have_bias = name_ == "llama" || name_ == "gpt2" || weight.role == query ||
                               weight.role == key || weight.role == value;
    if (weight.is_bias && !may_have_bias) object("it has no place for " + model_.tensor_of(weight).name);
  }

  void add_windows() {
    const Count window = std::ranges::max(windows_);
    if (window == 0) return;
    if (name_ != "gemma3") {
      made_.ignores_windows = true;
      if (static_cast<double>(window) < config_.number(Hyperparameter::context).value_or(INFINITY))
        made_.warnings.emplace_back(
            fmt::format("llama.cpp has no sliding window for this architecture, so after {} tokens "
                        "it computes something else than the original. The KL of an evaluation for llama.cpp "
                        "includes that, and a plan's cost does not.",
                        window));
      return;
    }
    if (std::ranges::min(windows_) > 0)
      object("all of its layers have a sliding window, and llama.cpp needs one without");
    set_count(Hyperparameter::sliding_window, window);
    // Older versions of llama.cpp know only a period, after which one layer sees all tokens.
    const auto period = std::ranges::find(windows_, 0) - windows_.begin() + 1;
    SettingList slides{windows_.size()};
    bool is_periodic = true;
    for (const Count own : windows_) {
      slides.numbers.push_back(own > 0 ? 1 : 0);
      is_periodic = is_periodic && (own == 0) == (std::ssize(slides.numbers) % period == 0);
    }
    set("attention.sliding_window_pattern", is_periodic ? ModelSetting(std::int64_t{period}) : slides);
  }

  const LanguageModel& model_;
  RunSettings config_;
  std::string name_;
  std::vector<Count> windows_;  // of each layer; 0 if it sees all tokens
  GgufSettings made_;
};

}  // namespace

GgufSettings gguf_settings(const LanguageModel& model) {
  return SettingsTranslation(model).run();
}

}  // namespace quantscope
