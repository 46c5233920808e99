#include "engine/training/problems/text_problem.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/checkpoints/synthetic/generated_source.h"

namespace quantscope {
namespace {

// The start is that of PyTorch's own modules: uniform within ±1 / sqrt(fan-in), and a standard normal
// embedding.
std::shared_ptr<const TensorSource> scratch_llama(ScratchShape shape, std::uint64_t seed) {
  constexpr Count kBytes = 256;
  const Count width = shape.width;
  const Count hidden = 3 * width;
  std::vector<GeneratedTensor> tensors;
  const auto add = [&](const std::string& name, const Shape& size, const char* distribution,
                       const std::vector<std::string>& options) {
    tensors.push_back(
        {name + ".weight", size,
         make_generator(distribution, options, {seed, stream_for(Draw::start, tensors.size())}, name)});
  };
  const auto add_matrix = [&](const std::string& name, Count rows, Count columns) {
    const double bound = 1 / std::sqrt(static_cast<double>(columns));
    add(name, {rows, columns}, "uniform", {fmt::format("low={}", -bound), fmt::format("high={}", bound)});
  };
  const auto add_norm = [&](const std::string& name) { add(name, {width}, "uniform", {"low=1", "high=1"}); };
  add("model.embed_tokens", {kBytes, width}, "normal", {});
  for (Count layer = 0; layer < shape.layers; ++layer) {
    const std::string prefix = fmt::format("model.layers.{}.", layer);
    add_norm(prefix + "input_layernorm");
    for (const char* role : {"q", "k", "v", "o"})
      add_matrix(prefix + "self_attn." + role + "_proj", width, width);
    add_norm(prefix + "post_attention_layernorm");
    add_matrix(prefix + "mlp.gate_proj", hidden, width);
    add_matrix(prefix + "mlp.up_proj", hidden, width);
    add_matrix(prefix + "mlp.down_proj", width, hidden);
  }
  add_norm("model.norm");
  add_matrix("lm_head", kBytes, width);
  const auto number = [](Count value) { return static_cast<std::int64_t>(value); };
  return make_generated_source("the small Llama", std::move(tensors),
                               {{"model_type", std::string("llama")},
                                {"vocab_size", number(kBytes)},
                                {"hidden_size", number(width)},
                                {"intermediate_size", number(hidden)},
                                {"num_hidden_layers", number(shape.layers)},
                                {"num_attention_heads", number(width / ScratchShape::kHeadSize)}});
}

void add_window(const TextTask& task, Count first, TokenBatch& batch) {
  const Token* window = &task.tokens[first];
  batch.inputs.push_back(task.start_token.value_or(window[0]));
  batch.inputs.insert(batch.inputs.end(), window + 1, window + task.context);
  batch.labels.insert(batch.labels.end(), window + 1, window + task.context + 1);
}

class TextProblem final : public Problem {
 public:
  TextProblem(const TextTask& task, std::uint64_t seed, Execution& execution)
      : task_(task), seed_(seed), transformer_(task.model_for(seed), execution) {}

  [[nodiscard]] Tensors start() const override { return transformer_.read_parameters(); }
  [[nodiscard]] std::vector<std::string> tensor_names() const override { return transformer_.names(); }
  [[nodiscard]] std::vector<QuantizedTensor> quantized_tensors() const override {
    return transformer_.layer_matrices();
  }
  void draw(Count update) override { batch_ = task_.training_batch(seed_, update); }
  Tensors& gradients_at(const Network& parameters) override {
    batch_loss_ = transformer_.find_gradients(parameters, batch_, gradients_);
    return gradients_;
  }
  [[nodiscard]] std::optional<double> watched_loss(const Network& /*parameters*/) override {
    return batch_loss_;
  }

  [[nodiscard]] Score score(const Network& parameters) override {
    Score found{.loss = transformer_.loss(parameters, task_.training_batch(seed_, parameters.update)),
                .eval_loss = 0};
    const Count windows = task_.held_out_windows();
    for (Count first = 0; first < windows; first += task_.batch) {
      const Range part{first, std::min(first + task_.batch, windows)};
      *found.eval_loss += transformer_.loss(parameters, task_.held_out_batch(part)) *
                          static_cast<double>(part.size()) / static_cast<double>(windows);
    }
    return found;
  }

 private:
  const TextTask& task_;
  std::uint64_t seed_;
  Transformer transformer_;
  TokenBatch batch_;
  double batch_loss_ = 0;
  Tensors gradients_;
};

}  // namespace

Count TextTask::training_tokens() const {
  return tokens.size() - std::max<Count>(tokens.size() / 10, context + 1);
}

Count TextTask::held_out_windows() const {
  return std::min(windows, (tokens.size() - training_tokens() - 1) / context);
}

LanguageModel TextTask::model_for(std::uint64_t seed) const {
  return model ? *model : load_language_model(scratch_llama(shape, seed), context);
}

TokenBatch TextTask::training_batch(std::uint64_t seed, Count update) const {
  TokenBatch drawn;
  const auto places = static_cast<double>(training_tokens() - context);
  for (const double share :
       random_shares({seed, stream_for(Draw::batch)}, {update * batch, (update + 1) * batch}))
    add_window(*this, static_cast<Count>(share * places), drawn);
  return drawn;
}

TokenBatch TextTask::held_out_batch(Range wanted) const {
  TokenBatch found;
  const Count pitch = (tokens.size() - training_tokens() - 1) / held_out_windows();
  for (Count window = wanted.begin; window < wanted.end; ++window)
    add_window(*this, training_tokens() + window * pitch, found);
  return found;
}

std::unique_ptr<Problem> make_text_problem(const TextTask& task, std::uint64_t seed, Execution& execution) {
  return std::make_unique<TextProblem>(task, seed, execution);
}

}  // namespace quantscope
