#include "engine/analyses/benchmark/model_workloads.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include "engine/analyses/benchmark/gpu_mirror.h"
#include "engine/backends/chunking.h"
#include "engine/checkpoints/memory_checkpoint.h"
#include "engine/core/error.h"
#include "engine/model/run_model.h"

namespace quantscope {
namespace {

// A checkpoint in memory, together with its arrays.
struct MadeCheckpoint {
  MemoryModel model{.label = "benchmark"};
  std::deque<std::vector<std::byte>> arrays;
  Count bytes = 0;

  // Adds an array whose value i is value_at(i).
  template <class ValueAt>
  void add(const std::string& name, const char* type, const Shape& shape, const ValueAt& value_at) {
    using T = decltype(value_at(Count()));
    const Count count = element_count(shape).value_or(0);
    auto* values = reinterpret_cast<T*>(arrays.emplace_back(count * sizeof(T)).data());
    for (Count i = 0; i < count; ++i) values[i] = value_at(i);
    model.tensors.push_back({name, shape, type, values});
    bytes += count * sizeof(T);
  }
};

void add_packed_weight(MadeCheckpoint& made, const std::string& packing, Count rows, Count columns) {
  constexpr Count kGroup = 128;
  const auto codes = [](Count i) { return static_cast<std::uint32_t>(i * 0x9E3779B97F4A7C15U >> 32U); };
  const auto scales = [](Count i) {
    return math::from_float<math::Half>(static_cast<float>(64 + i % 64) / 1024);
  };
  if (packing == "bitsandbytes") {
    const std::string state = fmt::format(R"({{"blocksize": 64, "shape": [{}, {}]}})", rows, columns);
    made.add("w.weight", "u8", {rows * columns / 2, 1},
             [&](Count i) { return static_cast<std::uint8_t>(codes(i)); });
    made.add("w.weight.absmax", "f32", {rows * columns / 64},
             [&](Count i) { return math::to_float(scales(i)); });
    made.add("w.weight.quant_map", "f32", {16}, [](Count i) { return static_cast<float>(i) / 8 - 1; });
    made.add("w.weight.quant_state.bitsandbytes__nf4", "u8", {state.size()},
             [&](Count i) { return state[i]; });
  } else if (packing == "compressed-tensors") {
    made.add("w.weight_packed", "i32", {rows, columns / 8}, codes);
    made.add("w.weight_scale", "f16", {rows, columns / kGroup}, scales);
    made.add("w.weight_shape", "i64", {2}, [&](Count i) { return i == 0 ? rows : columns; });
  } else {
    made.add("w.qweight", "i32", packing == "gptq" ? Shape{columns / 8, rows} : Shape{columns, rows / 8},
             codes);
    made.add("w.qzeros", "i32", {columns / kGroup, rows / 8}, codes);
    made.add("w.scales", "f16", {columns / kGroup, rows}, scales);
  }
}

}  // namespace

Workload decode_workload(const std::string& packing, const BenchmarkTensor& tensor, Execution& execution) {
  const Count columns = std::clamp<Count>(tensor.view().size() / 1024 * 128, 128, 4096);
  const Count rows = std::max<Count>(tensor.view().size() / columns / 8, 1) * 8;
  const auto made = std::make_shared<MadeCheckpoint>();
  add_packed_weight(*made, packing, rows, columns);
  const std::shared_ptr<const TensorSource> source = open_memory(made->model);
  const TensorView view(*source, source->catalog().index_of("w.weight"));
  return {.run =
              [made, source, view, &execution] {
                const Chunking chunking(view, execution.backend());
                execution.run_on_workers(chunking.chunks(), [&](Count chunk, WorkerQueue& worker) {
                  worker.read(view, chunking.range(chunk), execution.stop_token());
                  return Execution::Merge();
                });
              },
          .amount = {{view.size(), made->bytes}}};
}

Workload matmul_workload(const BenchmarkTensor& tensor, Execution& execution, WorkerQueue& worker) {
  const Backend& backend = execution.backend();
  const Count rows = tensor.view().rows();
  const Count columns = tensor.view().columns();
  // A tensor that is one long row gets as many tokens as fit the memory of a usual one's.
  const Count tokens = std::clamp<Count>((Count{1} << 20U) / columns, 1, 256);
  const auto inputs = std::make_shared<Mirror>(backend, tokens * columns * sizeof(float));
  const auto outputs = std::make_shared<Buffer>(backend.allocate(tokens * rows * sizeof(float)));
  std::vector<float> repeated(tokens * columns);
  for (Count i = 0; i < repeated.size(); ++i) repeated[i] = tensor.values()[i % tensor.view().size()];
  inputs->fill(repeated.data(), worker.queue());
  std::shared_ptr<Mirror> weight;
  if (!backend.shares_host_memory()) {
    weight = std::make_shared<Mirror>(backend, tensor.view().info().bytes);
    weight->fill(tensor.values(), worker.queue());
  }
  const DeviceMatrix whole{
      weight ? static_cast<float*>(weight->gpu.data()) : const_cast<float*>(tensor.values()), rows, columns};
  const auto multiply = [=](Range band, Queue& queue) {
    queue.model().multiply({static_cast<float*>(inputs->gpu.data()), tokens, columns}, whole.slice(band),
                           nullptr, static_cast<float*>(outputs->data()) + band.begin * tokens);
  };
  const auto run = [=, &execution, &worker] {
    if (weight) return multiply({0, rows}, worker.queue());
    const Chunking bands(rows, 512);
    execution.run_on_workers(bands.chunks(), [&](Count band, WorkerQueue& own) {
      multiply(bands.range(band), own.queue());
      return Execution::Merge();
    });
  };
  return {.run = run,
          .amount = {{whole.size(), whole.bytes() + inputs->gpu.bytes() + outputs->bytes(),
                      2 * static_cast<double>(tokens) * static_cast<double>(whole.size())}}};
}

Workload forward_workload(const BenchmarkTensor& tensor, Execution& execution) {
  constexpr Count kLayers = 2;
  constexpr Count kHead = 64;
  constexpr Count kContext = 128;
  constexpr Count kVocabulary = 256;
  // A layer has four square matrices, and three that are four times as large.
  const double ideal = std::sqrt(static_cast<double>(tensor.view().size()) / (16 * kLayers));
  const Count width = std::max<Count>(std::llround(ideal / kHead), 1) * kHead;
  const auto made = std::make_shared<MadeCheckpoint>();
  const auto add = [&](const std::string& name, const Shape& shape) {
    made->add(name + ".weight", "f32", shape, [&, count = tensor.view().size()](Count i) {
      return shape.size() == 1 ? 1 : 0.02F * tensor.values()[i % count];
    });
  };
  add("model.embed_tokens", {kVocabulary, width});
  add("model.norm", {width});
  for (Count layer = 0; layer < kLayers; ++layer) {
    const std::string prefix = fmt::format("model.layers.{}.", layer);
    for (const char* norm : {"input_layernorm", "post_attention_layernorm"}) add(prefix + norm, {width});
    for (const char matrix : {'q', 'k', 'v', 'o'})
      add(fmt::format("{}self_attn.{}_proj", prefix, matrix), {width, width});
    for (const char* matrix : {"mlp.gate_proj", "mlp.up_proj"}) add(prefix + matrix, {4 * width, width});
    add(prefix + "mlp.down_proj", {width, 4 * width});
  }
  made->model.config = fmt::format(
      R"({{"model_type": "llama", "tie_word_embeddings": true, "vocab_size": {}, "hidden_size": {},
           "intermediate_size": {}, "num_hidden_layers": {}, "num_attention_heads": {}}})",
      kVocabulary, width, 4 * width, kLayers, width / kHead);
  const auto model =
      std::make_shared<const LanguageModel>(load_language_model(open_memory(made->model), kContext));
  std::vector<Token> tokens(8 * kContext);
  for (Count i = 0; i < tokens.size(); ++i) tokens[i] = static_cast<Token>(i * 7 % kVocabulary);
  const ModelVariant variant{
      model, Recipe{std::vector<Treatment>(model->catalog().tensors.size())},
      [](const Site&, const Site&, DeviceMatrix&, WorkerQueue&) { return Execution::Merge(); }};
  return {.run = [made, variant, tokens, &execution] { observe_model(variant, tokens, execution); },
          .amount = {{16 * kLayers * width * width, made->bytes,
                      2 * observing_multiplications(*model, tokens.size())}}};
}

}  // namespace quantscope
