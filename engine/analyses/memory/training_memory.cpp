#include "engine/analyses/memory/training_memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "engine/checkpoints/coverage.h"
#include "engine/checkpoints/selection.h"
#include "engine/core/checks.h"
#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/model/language_model.h"

namespace quantscope {
namespace {

struct WeightTensor {
  Count elements;
  Count columns;
  Count source_bytes;
  bool is_kept;
  std::string name;
  Count unquantized_bytes = source_bytes;
  bool stands_for_many = false;  // as a count of parameters does, so that its size is no obstacle to blocks
};
using WeightTensors = std::vector<WeightTensor>;

Count elements_in(const WeightTensors& tensors) {
  Count elements = 0;
  for (const WeightTensor& tensor : tensors) {
    if (elements += tensor.elements; elements > kMaxElements)
      throw Error("the model has more than the limit of 2^56 parameters");
  }
  return elements;
}

WeightTensors adapters_of(const Scenario& scenario) {
  WeightTensors adapters;
  for (const auto& [weight, elements] : scenario.adapters()) {
    const std::string matrix = weight_name(*scenario.model.architecture, Naming::hugging_face, weight);
    adapters.push_back(
        {.elements = elements,
         .name = "model." + replace_all(matrix, ".weight",
                                        adapters.size() % 2 == 0 ? ".lora_A.weight" : ".lora_B.weight")});
  }
  return adapters;
}

// Under LoRA, a format applies only to the matrices in the layers.
bool stays_under_adapters(const Catalog& catalog, const TensorInfo& tensor, const Scenario& scenario) {
  const std::vector<WeightId> weights =
      weights_named(*scenario.model.architecture, naming_of(catalog), tensor.name);
  return !weights.empty() &&
         (is_outside_layers(weights.front().role) || weights.front().role == WeightRole::router);
}

WeightTensors weights_of(const MemoryRequest& options, MemoryResult& result) {
  const Catalog& catalog = options.source->catalog();
  const bool has_adapters = options.scenario && options.scenario->has_adapters();
  const Selection selection = select_tensors(catalog, options.rules);
  append(result.notes, catalog.notes);
  append(result.notes, selection.notes);
  WeightTensors tensors;
  Coverage coverage;
  for (const SelectedTensor& selected : selection.tensors) {
    const TensorInfo& info = catalog.tensors[selected.index];
    if (!info.is_parameter() || info.elements == 0) continue;
    // Only shapes are needed, so a weight that cannot be decoded is left out only if its shape is unknown.
    coverage.add(info, info.has_packed_shape ? obstacle(info) : "");
    if (!info.has_packed_shape)
      tensors.push_back(
          {info.elements, columns_of(info, selected.axis), info.bytes,
           selected.kept || (has_adapters && stays_under_adapters(catalog, info, *options.scenario)),
           info.name});
  }
  if (tensors.empty()) {
    const bool has_state = std::ranges::count(catalog.tensors, TensorKind::optimizer, &TensorInfo::kind) > 0;
    throw Error(catalog.label + (coverage.left_out() > 0 ? ": the shapes of its packed weights are not known"
                                 : has_state             ? ": it holds optimizer state, and no parameters"
                                                         : ": it holds no parameters"));
  }
  result.preface = coverage_preface(catalog, coverage);
  return tensors;
}

Count weight_bytes(const WeightTensors& tensors, const ValueStorage& storage, Notices& notes) {
  const std::optional<Format>& format = storage.format;
  const Notice note = storage.spec + " cannot hold every tensor; those count at their unquantized size.";
  Count bytes = 0;
  for (const WeightTensor& tensor : tensors) {
    const bool is_unheld = !tensor.is_kept && format && !format->obstacle(tensor.columns).empty();
    if (is_unheld && std::ranges::count(notes, note) == 0) notes.push_back(note);
    if (tensor.is_kept || is_unheld || (!format && storage.plain_bytes == 0)) {
      bytes += tensor.unquantized_bytes;
    } else {
      bytes += format ? stored_size(*format, tensor.elements, tensor.columns).total()
                      : tensor.elements * storage.plain_bytes;
    }
  }
  return bytes;
}

Count state_bytes(const WeightTensors& tensors, const Optimizer& optimizer, Count parameter_bytes) {
  Count bytes = 0;
  for (const WeightTensor& tensor : tensors) {
    const Count block =
        tensor.stands_for_many && optimizer.entry().is_of_torchao ? optimizer.codecs.m.block : 1;
    const Count elements = tensor.elements < optimizer.min_elements
                               ? tensor.elements
                               : math::divide_up(tensor.elements, block) * block;
    bytes += state_size(optimizer.for_tensor(tensor.name), elements, parameter_bytes).total();
  }
  return bytes;
}

void warn_of_unmatched_globs(const WeightTensors& trained, const MemoryRequest& options,
                             MemoryResult& result) {
  std::vector<std::string> names(trained.size());
  std::ranges::transform(trained, names.begin(), &WeightTensor::name);
  if (!trained.empty()) result.warnings = unmatched_keep_warnings(options.optimizers, names);
}

std::string training_obstacle(const ValueStorage& storage) {
  return storage.format ? "cannot run: quantized weights cannot be trained in full" : "";
}

// Adds a use for each format and optimizer, for a model with `copies` copies of each tensor.
void add_uses(const WeightTensors& tensors, Count copies, Count times, const MemoryRequest& options,
              MemoryResult& result) {
  const Count parameters = elements_in(tensors);
  for (const std::string& spec : options.weights) {
    const ValueStorage storage = parse_storage(spec);
    const Count weights = weight_bytes(tensors, storage, result.notes);
    for (const Optimizer& optimizer : options.optimizers) {
      result.uses.push_back({.parameters = parameters * copies,
                             .times = times,
                             .weights = spec,
                             .optimizer = optimizer.spec,
                             .weight_bytes = weights * copies,
                             .gradient_bytes = parameters * size_of(options.gradients) * copies,
                             .state_bytes = state_bytes(tensors, optimizer, sizeof(float)) * copies,
                             .obstacle = training_obstacle(storage)});
    }
  }
  warn_of_unmatched_globs(tensors, options, result);
}

void require_projectable(Count elements, Count times) {
  require_within("times", static_cast<std::int64_t>(times), 1, static_cast<std::int64_t>(kMaxElements));
  if (elements > kMaxElements / times)
    throw Error(fmt::format("{} times {} parameters is above the limit of 2^56", times, elements));
}

// Returns the largest count up to `most` that passes the test, or 0. All smaller counts must pass it too.
Count largest_passing(Count most, const std::function<bool(Count)>& passes) {
  Count low = 0;
  for (Count high = most; low < high;) {
    const Count middle = low + math::divide_up(high - low, 2);
    passes(middle) ? low = middle : high = middle - 1;
  }
  return low;
}

void find_limits(const Scenario& scenario, const WeightTensors& tensors, const MemoryResult& result,
                 MemoryUse& use) {
  const double room = *result.gpu_bytes() - static_cast<double>(use.fixed_bytes());
  const auto most_of = [&](Count Scenario::* size, Count limit) {
    Scenario changed = scenario;
    return largest_passing(limit, [&](Count tried) {
      changed.*size = tried;
      return changed.activation_bytes() + changed.kv_bytes() <= room;
    });
  };
  use.longest_context = most_of(&Scenario::context, scenario.model.longest_context.value_or(kMostContext));
  use.largest_batch = most_of(&Scenario::batch, kLargestBatch);
  const double for_weights = result.spare_bytes(use) + static_cast<double>(use.weight_bytes);
  use.weight_budget =
      static_cast<Count>(std::clamp(for_weights * static_cast<double>(scenario.shards(3)), 0.0,
                                    static_cast<double>(use.parameters * sizeof(float))));
  auto left = static_cast<double>(use.weight_budget);
  double quantized = 0;
  for (const WeightTensor& tensor : tensors)
    tensor.is_kept ? left -= static_cast<double>(tensor.unquantized_bytes)
                   : quantized += static_cast<double>(tensor.elements);
  use.most_bits = quantized > 0 ? std::clamp(8 * left / quantized, 0.0, 32.0) : 0;
}

void add_scenario_uses(WeightTensors tensors, const MemoryRequest& options, MemoryResult& result) {
  const Scenario& scenario = *options.scenario;
  if (scenario.activation_bytes() + scenario.kv_bytes() > 0x1p60)
    throw Error("that batch and context need more than the limit of 2^60 bytes");
  const WeightTensors trained = scenario.has_adapters() ? adapters_of(scenario)
                                : scenario.is_serving() ? WeightTensors()
                                                        : tensors;
  const Count parameters = elements_in(tensors);
  const Count learned = elements_in(trained);
  const auto on_device = [&](Count bytes, Count stage) {
    return math::divide_up(bytes, scenario.shards(stage));
  };
  MemoryUse use{.parameters = parameters,
                .gradient_bytes = on_device(learned * size_of(options.gradients), 2),
                .master_bytes = on_device(scenario.has_master ? learned * sizeof(float) : 0, 1),
                .activation_bytes = static_cast<Count>(scenario.activation_bytes()),
                .kv_bytes = static_cast<Count>(scenario.kv_bytes()),
                .adapter_bytes = on_device(scenario.has_adapters() ? learned * scenario.value_bytes : 0, 3)};
  const auto add = [&] {
    result.uses.push_back(use);
    if (result.gpu_gib) find_limits(scenario, tensors, result, result.uses.back());
  };
  for (const std::string& spec : options.weights) {
    const ValueStorage storage = parse_storage(spec);
    // What is not quantized has the precision of the run, whatever the source's.
    for (WeightTensor& tensor : tensors)
      tensor.unquantized_bytes = storage.format            ? tensor.elements * scenario.value_bytes
                                 : storage.plain_bytes > 0 ? tensor.elements * storage.plain_bytes
                                                           : tensor.source_bytes;
    use.weights = spec;
    use.weight_bytes = on_device(weight_bytes(tensors, storage, result.notes), 3);
    use.obstacle = scenario.kind == Scenario::Kind::train ? training_obstacle(storage) : "";
    if (scenario.model.has(WeightRole::positions) && scenario.context > scenario.model.longest_context)
      use.obstacle =
          "cannot run: it has embeddings for " + counted(*scenario.model.longest_context, "position");
    if (scenario.is_serving()) add();
    for (std::size_t i = 0; !scenario.is_serving() && i < options.optimizers.size(); ++i) {
      use.optimizer = options.optimizers[i].spec;
      use.state_bytes = on_device(state_bytes(trained, options.optimizers[i],
                                              scenario.has_master ? sizeof(float) : scenario.value_bytes),
                                  1);
      add();
    }
  }
  warn_of_unmatched_globs(trained, options, result);
}

}  // namespace

const std::vector<std::string>& plain_weight_types() {
  static const std::vector<std::string> names = {"f32", "bf16", "f16", "source"};
  return names;
}

const std::vector<std::string>& default_weight_specs() {
  static const std::vector<std::string> specs = {"f32", "bf16", "int8", "nf4"};
  return specs;
}

MemoryResult project_memory(const MemoryRequest& options) {
  if (options.gpu_gib) require_positive("the GPU's size", *options.gpu_gib);
  MemoryResult result{.gpu_gib = options.gpu_gib, .scenario = options.scenario};
  if (!options.scenario)
    result.notes.emplace_back(fmt::format(
        "Activations are not counted. Gradients are {}, and there is no master copy of the weights.",
        name_of(options.gradients)));
  if ((!options.scenario || !options.scenario->is_serving()) &&
      std::ranges::count(options.optimizers, MomentCodec::Levels::uniform,
                         [](const Optimizer& each) { return each.codecs.v.levels; }) > 0)
    result.notes.emplace_back("Smaller is not safe: adam8-linear often diverges.");
  if (options.scenario) {
    add_scenario_uses(weights_of(options, result), options, result);
    return result;
  }
  if (options.source) {
    const WeightTensors tensors = weights_of(options, result);
    for (const Count times : options.times) {
      require_projectable(elements_in(tensors), times);
      add_uses(tensors, times, times, options, result);
    }
    return result;
  }
  result.notes.emplace_back(fmt::format("A count is taken as one float32 matrix with rows of {}.",
                                        with_thousands(MemoryRequest::kAssumedColumns)));
  for (const Count count : options.counts) {
    for (const Count times : options.times) {
      require_projectable(count, times);
      const Count elements = count * times;
      add_uses({{elements, std::min(elements, MemoryRequest::kAssumedColumns), elements * sizeof(float),
                 false, "parameters", elements * sizeof(float), true}},
               1, times, options, result);
    }
  }
  return result;
}

}  // namespace quantscope
