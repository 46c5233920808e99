#include "engine/model/run_model.h"

#include <algorithm>
#include <utility>

namespace quantscope {
namespace {

// The states of one pass take at most this much, unless a single window of two streams needs more.
constexpr Count kMostStateBytes = 320'000'000;
// The values within a layer take at most this much on all threads together, unless one window needs more.
constexpr Count kMostScratchBytes = 1'000'000'000;
// Variants share a round of tasks only while their weights are smaller than this.
constexpr Count kMostWaitingBytes = 128'000'000;

// The steps of a model are its embeddings, each of its layers, and its final norm with the output layer.
Count step_of(const WeightId& weight, const ModelGraph& graph) {
  if (weight.role == WeightRole::embedding || weight.role == WeightRole::positions) return 0;
  const bool is_last = weight.role == WeightRole::output || weight.role == WeightRole::output_norm;
  return is_last ? graph.layers.size() + 1 : weight.layer + 1;
}

// A stream is the hidden state of the windows in one model that is being scored. That model is either a whole
// variant, or the original with one group of weights from a variant.
struct Stream {
  std::size_t variant;
  const WeightGroup* group;
  const LanguageModel* model;  // whose graph it follows
  Count first_step = 0;        // Until this step it equals the original, whose state it then copies.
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

// Takes one batch of windows through all layers.
class ModelPass {
 public:
  // The first stream is the original's.
  ModelPass(const std::vector<ModelVariant>& variants, std::vector<Stream> streams,
            std::span<const Token> tokens, RunExecution& execution)
      : variants_(variants),
        streams_(std::move(streams)),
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

  void score(std::vector<VariantScores>& scores, bool keeps_original) {
    TokenScores discarded;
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
    if (!keeps_original) states.front().scores = &discarded;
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
    const auto positions = graph.has_position_embeddings ? own_reader(WeightRole::positions) : nullptr;
    const auto embeddings = own_reader(WeightRole::embedding);
    stream.state = execution_.make_array(tokens_.size(), graph.width, [&](float* out) {
      embed_tokens(*stream.model, *embeddings, positions.get(), tokens_, out, execution_.host());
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
  [[nodiscard]] Job group_job(const Stream& stream, const Layer& layer, LayerWeights mixed,
                              const LayerWeights& own) const {
    for (auto& [weight, array] : mixed) {
      if (stream.changes(weight)) array = own.at(weight);
    }
    Job job{&stream, &layer, std::make_shared<const LayerWeights>(std::move(mixed))};
    if (const Hook& hook = variants_[stream.variant].hook)
      job.hook = [&](const Site& site, const Site& same_as, DeviceMatrix& values, WorkerQueue& worker) {
        return stream.changes(weight_behind(*stream.model, site)) ? hook(site, same_as, values, worker)
                                                                  : nullptr;
      };
    return job;
  }

  void take_step(Count step) {
    fork_streams(step);
    const bool has_groups =
        std::ranges::any_of(streams_, [](const Stream& stream) { return stream.group != nullptr; });
    std::shared_ptr<const LayerWeights> original;
    std::shared_ptr<const LayerWeights> own;
    std::optional<std::size_t> loaded;  // the variant that `own` is of
    for (const Stream& stream : streams_) {
      const Layer* layer = stream.layer_at(step);
      if (layer == nullptr) continue;
      if (std::ranges::none_of(layer->weights,
                               [&](const WeightId& weight) { return stream.changes(weight); })) {
        jobs_.push_back({&stream, layer, original});
        continue;
      }
      if (std::exchange(loaded, stream.variant) != stream.variant) {
        own.reset();
        const bool has_enough =
            jobs_.size() * windows() >= 4 * static_cast<Count>(execution_.device().threads());
        if (has_enough || waiting_bytes_ > kMostWaitingBytes) run_jobs();
        own = load(stream.variant, *layer);
        if (stream.variant == 0 && has_groups) original = own;
      }
      jobs_.push_back(stream.group != nullptr ? group_job(stream, *layer, *original, *own)
                                              : Job{&stream, layer, own, variants_[stream.variant].hook});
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

Count state_bytes(const Stream& stream) {
  return stream.model->context * stream.model->graph.width * sizeof(float);
}

// Returns the bytes of all values of the largest layer, for one window.
Count scratch_bytes(const LanguageModel& model) {
  Count widest = 1;
  for (const Layer& layer : model.graph.layers) {
    Count width = 0;
    for (const Node& node : layer.nodes) width += node.overwrites_input() ? 0 : node.width;
    widest = std::max(widest, width);
  }
  return widest * model.context * sizeof(float);
}

// Divides the streams into rounds that each begin with the original, and the windows of a round into batches.
void for_each_pass(const std::vector<ModelVariant>& variants, std::span<const Token> tokens,
                   Execution& execution, const std::function<void(ModelPass&, bool is_first_round)>& finish) {
  const LanguageModel& original = *variants.front().model;
  execution.limit_tasks(std::max<Count>(kMostScratchBytes / scratch_bytes(original), 1));
  RunExecution run(execution);
  const std::vector<Stream> all = streams_of(variants);
  for (std::size_t next = 1; next == 1 || next < all.size();) {
    const bool is_first_round = next == 1;
    std::vector<Stream> round = {all.front()};
    Count window_bytes = state_bytes(all.front());
    for (;
         next < all.size() && (round.size() == 1 || window_bytes + state_bytes(all[next]) <= kMostStateBytes);
         ++next)
      window_bytes += state_bytes(round.emplace_back(all[next]));
    const Count batch = std::max<Count>(kMostStateBytes / window_bytes, 1) * original.context;
    for (Count first = 0; first < tokens.size(); first += batch) {
      ModelPass pass(variants, round, tokens.subspan(first, std::min(batch, tokens.size() - first)), run);
      finish(pass, is_first_round);
    }
    if (all.size() == 1) break;
  }
}

}  // namespace

WeightId weight_behind(const LanguageModel& model, const Site& site) {
  return model.places.contains(site.weight) ? site.weight
                                            : WeightId{WeightRole::qkv, false, site.weight.layer};
}

Count shared_vocabulary(const std::vector<ModelVariant>& variants) {
  Count vocabulary = UINT64_MAX;
  for (const ModelVariant& variant : variants)
    vocabulary = std::min(vocabulary, variant.model->graph.vocabulary);
  return vocabulary;
}

Count most_run_bytes(const LanguageModel& model) {
  Count largest = 0;
  for (const Layer& layer : model.graph.layers) {
    Count values = 0;
    for (const WeightId& weight : layer.weights) values += model.tensor_of(weight).elements;
    largest = std::max(largest, values * sizeof(float));
  }
  return 2 * largest + kMostWaitingBytes + kMostStateBytes +
         std::max(kMostScratchBytes, scratch_bytes(model));
}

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
  for_each_pass(variants, tokens, execution,
                [&](ModelPass& pass, bool is_first_round) { pass.score(scores, is_first_round); });
  return scores;
}

void observe_model(const ModelVariant& variant, std::span<const Token> tokens, Execution& execution) {
  for_each_pass({variant}, tokens, execution, [](ModelPass& pass, bool) { pass.show_output_layer(); });
}

}  // namespace quantscope
