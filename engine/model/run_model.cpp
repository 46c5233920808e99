#include "engine/model/run_model.h"

#include <algorithm>

namespace quantscope {
namespace {

// If the states of all windows need more than this, the windows go through in batches.
constexpr Count kMostStateBytes = 320'000'000;
// Variants share a round of tasks only while their weights are smaller than this.
constexpr Count kMostWaitingBytes = 128'000'000;

// The steps of a model are its embeddings, each of its layers, and its final norm with the output layer.
Count step_of(const WeightId& weight, const ModelGraph& graph) {
  if (weight.role == WeightRole::embedding || weight.role == WeightRole::positions) return 0;
  const bool is_last = weight.role == WeightRole::output || weight.role == WeightRole::output_norm;
  return is_last ? graph.layers.size() + 1 : weight.layer + 1;
}

// The windows on their way through a whole variant, or through the original with one group of a variant.
struct Stream {
  std::size_t variant;
  const WeightGroup* group;
  const LanguageModel* model;  // whose graph it follows
  Count first_step = 0;        // before which it equals the original, and does not exist
  std::shared_ptr<DeviceArray> state;

  [[nodiscard]] bool changes(const WeightId& weight) const {
    return group == nullptr || group->contains(weight);
  }

  // Returns null after the last step, and for the embeddings.
  [[nodiscard]] const Layer* layer_at(Count step) const {
    const ModelGraph& graph = model->graph;
    if (step == 0 || step < first_step || step > graph.layers.size() + 1) return nullptr;
    return step <= graph.layers.size() ? &graph.layers[step - 1] : &graph.final_norm;
  }
};

std::vector<Stream> streams_of(const std::vector<ModelVariant>& variants) {
  const LanguageModel& original = *variants.front().model;
  std::vector<Stream> streams;
  for (std::size_t i = 0; i < variants.size(); ++i) {
    streams.push_back({i, nullptr, variants[i].model.get()});
    for (const WeightGroup& group : variants[i].groups) {
      Stream& stream = streams.emplace_back(Stream{i, &group, &original, original.graph.layers.size() + 1});
      for (const WeightId& weight : group)
        stream.first_step = std::min(stream.first_step, step_of(weight, original.graph));
    }
  }
  return streams;
}

Count shared_vocabulary(const std::vector<ModelVariant>& variants) {
  Count vocabulary = UINT64_MAX;
  for (const ModelVariant& variant : variants)
    vocabulary = std::min(vocabulary, variant.model->graph.vocabulary);
  return vocabulary;
}

// Takes one batch of windows through all layers.
class ModelPass {
 public:
  ModelPass(const std::vector<ModelVariant>& variants, std::span<const Token> tokens, RunExecution& execution)
      : variants_(variants),
        streams_(streams_of(variants)),
        tokens_(tokens),
        context_(variants.front().model->context),
        execution_(execution) {
    Count last_step = 0;
    for (Stream& stream : streams_) {
      last_step = std::max(last_step, stream.model->graph.layers.size() + 1);
      if (stream.first_step == 0) embed(stream);
    }
    for (Count step = 1; step <= last_step; ++step) take_step(step);
  }

  void show_output_layer() {
    const Site site{{WeightRole::output}};
    execution_.device().run_on_workers(windows(), [&](Count window, WorkerQueue& worker) {
      DeviceMatrix values = window_of(streams_.front(), window);
      return variants_.front().hook(site, site, values, worker);
    });
  }

  void score(std::vector<VariantScores>& scores) {
    std::map<std::size_t, std::unique_ptr<WeightReader>> output_layers;
    std::vector<FinalState> states;
    for (const Stream& stream : streams_) {
      const std::size_t owner = stream.changes({WeightRole::output}) ? stream.variant : 0;
      if (!output_layers.contains(owner)) output_layers[owner] = reader(owner, {WeightRole::output});
      VariantScores& own = scores[stream.variant];
      states.push_back({stream.state->matrix, output_layers[owner].get(), stream.model->graph.logit_cap,
                        stream.group == nullptr
                            ? &own.whole
                            : &own.groups[stream.group - variants_[stream.variant].groups.data()]});
    }
    score_tokens(states, tokens_, context_, shared_vocabulary(variants_), execution_);
  }

 private:
  struct Job {
    const Stream* stream;
    const Layer* layer;
    std::shared_ptr<const LayerWeights> weights;
    Hook hook;
  };

  [[nodiscard]] Count windows() const { return tokens_.size() / context_; }
  [[nodiscard]] DeviceMatrix window_of(const Stream& stream, Count window) const {
    return stream.state->matrix.slice({window * context_, (window + 1) * context_});
  }

  std::unique_ptr<WeightReader> reader(std::size_t variant, const WeightId& weight) {
    return std::make_unique<WeightReader>(*variants_[variant].model, variants_[variant].recipe, weight,
                                          execution_.host());
  }

  void embed(Stream& stream) {
    const ModelGraph& graph = stream.model->graph;
    const auto own_reader = [&](WeightRole role) {
      return reader(stream.changes({role}) ? stream.variant : 0, {role});
    };
    std::vector<float> positions(context_ * graph.width);
    if (graph.has_position_embeddings)
      own_reader(WeightRole::positions)->read({0, context_}, positions.data(), execution_.host());
    const auto embeddings = own_reader(WeightRole::embedding);
    stream.state = execution_.make_array(tokens_.size(), graph.width, [&](float* out) {
      execution_.host().run_on_workers(windows(), [&](Count window, WorkerQueue& worker) -> Execution::Merge {
        float* own = out + window * positions.size();
        for (Count i = 0; i < context_; ++i) {
          const Count token = tokens_[window * context_ + i];
          embeddings->read({token, token + 1}, own + i * graph.width, worker);
        }
        for (Count i = 0; i < positions.size(); ++i) own[i] = own[i] * graph.embedding_scale + positions[i];
        return {};
      });
    });
  }

  std::shared_ptr<const LayerWeights> load(std::size_t variant, const Layer& layer) {
    auto weights = std::make_shared<LayerWeights>();
    execution_.host().run_in_order(layer.weights.size(), [&](Count i) -> Execution::Merge {
      const auto weight = reader(variant, layer.weights[i]);
      auto array = execution_.make_array(weight->rows(), weight->columns(), [&](float* out) {
        weight->read({0, weight->rows()}, out, execution_.host());
      });
      return [&, i, array] {
        waiting_bytes_ += array->matrix.bytes();
        (*weights)[layer.weights[i]] = array;
      };
    });
    return weights;
  }

  void fork_streams(Count step) {
    const DeviceMatrix original = streams_.front().state->matrix;
    execution_.device().run_on_workers(
        streams_.size(), [&](Count i, WorkerQueue& worker) -> Execution::Merge {
          if (streams_[i].first_step != step) return {};
          streams_[i].state =
              std::make_shared<DeviceArray>(worker.backend(), original.rows, original.columns);
          worker.queue().copy(original.data, streams_[i].state->matrix.data, original.bytes());
          worker.finish();
          return {};
        });
  }

  [[nodiscard]] Job group_job(const Stream& stream, const Layer& layer,
                              const std::shared_ptr<const LayerWeights>& original,
                              const LayerWeights& own) const {
    const auto is_changed = [&stream](const WeightId& weight) { return stream.changes(weight); };
    if (std::ranges::none_of(layer.weights, is_changed)) return {&stream, &layer, original};
    auto mixed = std::make_shared<LayerWeights>(*original);
    for (auto& [weight, array] : *mixed) {
      if (is_changed(weight)) array = own.at(weight);
    }
    const Hook& hook = variants_[stream.variant].hook;
    if (!hook) return {&stream, &layer, mixed};
    return {&stream, &layer, mixed,
            [&hook, is_changed](const Site& site, const Site& same_as, DeviceMatrix& values,
                                WorkerQueue& worker) {
              const bool is_own = is_changed(site.weight) ||
                                  (site.is_cache && is_changed({WeightRole::qkv, false, site.weight.layer}));
              return is_own ? hook(site, same_as, values, worker) : nullptr;
            }};
  }

  void take_step(Count step) {
    fork_streams(step);
    const bool has_groups = streams_.size() > variants_.size();
    std::shared_ptr<const LayerWeights> original;
    std::shared_ptr<const LayerWeights> own;
    for (const Stream& stream : streams_) {
      const Layer* layer = stream.layer_at(step);
      if (layer == nullptr) continue;
      if (stream.group != nullptr) {
        jobs_.push_back(group_job(stream, *layer, original, *own));
        continue;
      }
      own.reset();
      if (jobs_.size() * windows() >= 4 * static_cast<Count>(execution_.device().threads()) ||
          waiting_bytes_ > kMostWaitingBytes)
        run_jobs();
      own = load(stream.variant, *layer);
      if (stream.variant == 0 && has_groups) original = own;
      jobs_.push_back({&stream, layer, own, variants_[stream.variant].hook});
    }
    run_jobs();
  }

  void run_jobs() {
    Execution& device = execution_.device();
    device.run_on_workers(jobs_.size() * windows(), [&](Count task, WorkerQueue& worker) {
      const auto& [stream, layer, weights, hook] = jobs_[task / windows()];
      Execution::Merge merge =
          run_layer(*layer, *weights, window_of(*stream, task % windows()), hook, worker, device);
      device.advance(static_cast<Count>(layer->multiplications) * context_);
      return merge;
    });
    jobs_.clear();
    waiting_bytes_ = 0;
  }

  const std::vector<ModelVariant>& variants_;
  std::vector<Stream> streams_;
  std::span<const Token> tokens_;
  Count context_;
  RunExecution& execution_;
  std::vector<Job> jobs_;
  Count waiting_bytes_ = 0;
};

void for_each_batch(const std::vector<ModelVariant>& variants, std::span<const Token> tokens,
                    Execution& execution, const std::function<void(ModelPass&)>& finish) {
  const Count context = variants.front().model->context;
  Count window_bytes = 0;
  for (const Stream& stream : streams_of(variants))
    window_bytes += context * stream.model->graph.width * sizeof(float);
  const Count batch = std::max<Count>(kMostStateBytes / window_bytes, 1) * context;
  RunExecution run(execution);
  for (Count first = 0; first < tokens.size(); first += batch) {
    ModelPass pass(variants, tokens.subspan(first, std::min(batch, tokens.size() - first)), run);
    finish(pass);
  }
}

}  // namespace

double scoring_multiplications(const std::vector<ModelVariant>& variants, Count tokens) {
  const Count context = variants.front().model->context;
  const double scored_share =
      static_cast<double>(scored_positions(context).size()) / static_cast<double>(context);
  double for_token = 0;
  for (const Stream& stream : streams_of(variants)) {
    const ModelGraph& graph = stream.model->graph;
    for (const Layer& layer : graph.layers)
      for_token += layer.index + 1 >= stream.first_step ? layer.multiplications : 0;
    for_token += scored_share * static_cast<double>(shared_vocabulary(variants) * graph.width);
  }
  return for_token * static_cast<double>(tokens);
}

double observing_multiplications(const LanguageModel& model, Count tokens) {
  double for_token = 0;
  for (const Layer& layer : model.graph.layers) for_token += layer.multiplications;
  return for_token * static_cast<double>(tokens);
}

std::vector<VariantScores> score_variants(const std::vector<ModelVariant>& variants,
                                          std::span<const Token> tokens, Execution& execution) {
  std::vector<VariantScores> scores(variants.size());
  for (std::size_t i = 0; i < variants.size(); ++i) scores[i].groups.resize(variants[i].groups.size());
  for_each_batch(variants, tokens, execution, [&](ModelPass& pass) { pass.score(scores); });
  return scores;
}

void observe_model(const ModelVariant& variant, std::span<const Token> tokens, Execution& execution) {
  for_each_batch({variant}, tokens, execution, &ModelPass::show_output_layer);
}

}  // namespace quantscope
