#include "engine/analyses/memory/training_memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "engine/analyses/columns.h"
#include "engine/checkpoints/coverage.h"
#include "engine/checkpoints/load_format.h"
#include "engine/checkpoints/selection.h"
#include "engine/core/checks.h"
#include "engine/core/error.h"
#include "engine/core/quantities.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

struct WeightTensor {
  Count elements;
  Count columns;
  Count source_bytes;
  bool is_kept;
};
using WeightTensors = std::vector<WeightTensor>;

WeightTensors weights_of(const Catalog& catalog, const Rules& rules, MemoryResult& result) {
  const Selection selection = select_tensors(catalog, rules);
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
      tensors.push_back({info.elements, columns_of(info, selected.axis), info.bytes, selected.kept});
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

Count weight_bytes(const WeightTensors& tensors, const std::string& spec, Notices& notes) {
  const std::string name = lower_case(trim(spec));
  const bool is_plain = std::ranges::count(plain_weight_types(), name) > 0;
  const std::optional<Format> format = is_plain ? std::nullopt : std::optional(load_format(spec));
  const Notice note = spec + " cannot hold every tensor; those count at their source size.";
  Count bytes = 0;
  for (const WeightTensor& tensor : tensors) {
    const bool is_unheld = !tensor.is_kept && format && !format->obstacle(tensor.columns).empty();
    if (is_unheld && std::ranges::count(notes, note) == 0) notes.push_back(note);
    if (tensor.is_kept || name == "source" || is_unheld) {
      bytes += tensor.source_bytes;
    } else {
      bytes += format ? stored_size(*format, tensor.elements, tensor.columns).total()
                      : tensor.elements * (name == "f32" ? 4 : 2);
    }
  }
  return bytes;
}

// Adds a use for each format and optimizer, for a model with `copies` copies of each tensor.
void add_uses(const WeightTensors& tensors, Count copies, Count times, const MemoryRequest& options,
              MemoryResult& result) {
  Count parameters = 0;
  for (const WeightTensor& tensor : tensors) parameters += tensor.elements;
  for (const std::string& spec : options.weights) {
    const Count weights = weight_bytes(tensors, spec, result.notes);
    for (const Optimizer& optimizer : options.optimizers) {
      Count state = 0;
      for (const WeightTensor& tensor : tensors) state += state_size(optimizer, tensor.elements).total();
      result.uses.push_back({parameters * copies, times, spec, optimizer.spec, weights * copies,
                             parameters * size_of(options.gradients) * copies, state * copies});
    }
  }
}

void require_projectable(Count elements, Count times) {
  require_within("times", static_cast<std::int64_t>(times), 1, static_cast<std::int64_t>(kMaxElements));
  if (elements > kMaxElements / times)
    throw Error(fmt::format("{} times {} parameters is above the limit of 2^56", times, elements));
}

std::string size_statement(std::span<const MemoryUse> uses, const MemoryResult& result) {
  const auto [least, most] = std::ranges::minmax(uses, {}, &MemoryUse::total);
  const auto described = [](const MemoryUse& use) {
    return fmt::format("{} with {} and {}", short_bytes(use.total()), use.weights, use.optimizer);
  };
  std::string text =
      (least.times > 1 ? fmt::format("Projected to {}×, training", with_thousands(least.times))
                       : "Training") +
      fmt::format(" {} parameters takes {}, before activations.", parameters_text(least.parameters),
                  least.total() == most.total() ? described(least)
                                                : "from " + described(least) + " to " + described(most));
  const std::optional<double> gpu = result.gpu_bytes();
  if (!gpu) return text;
  const auto fitting = static_cast<std::size_t>(std::ranges::count_if(
      uses, [&](const MemoryUse& use) { return static_cast<double>(use.total()) <= *gpu; }));
  const std::string size = fmt::format("{:g} GiB", *result.gpu_gib);
  if (fitting == 0)
    return text + fmt::format(" Even the least needs {:.0f} GPUs of {}.",
                              std::ceil(static_cast<double>(least.total()) / *gpu), size);
  return text + (fitting == uses.size()
                     ? fmt::format(" A GPU of {} holds {}.", size, fitting == 1 ? "it" : "any of them")
                     : fmt::format(" A GPU of {} holds {} of the {}.", size, fitting, uses.size()));
}

// The 8-bit codecs differ little in size, so this reports the smallest saving among them.
std::string saving_statement(std::span<const MemoryUse> uses) {
  std::optional<Count> full;
  std::optional<Count> coded;
  for (const MemoryUse& use : uses) {
    std::optional<Count>& state = parse_optimizer(use.optimizer).is_baseline() ? full : coded;
    state = std::max(state.value_or(0), use.state_bytes);
  }
  if (!full || !coded || *coded >= *full) return {};
  return fmt::format(" 8-bit state saves {} of adam32's {}.", short_bytes(*full - *coded),
                     short_bytes(*full));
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
  MemoryResult result{.gpu_gib = options.gpu_gib};
  result.notes.emplace_back(fmt::format(
      "Activations are not counted. Gradients are {}, and there is no master copy of the weights.",
      name_of(options.gradients)));
  if (std::ranges::count(options.optimizers, MomentCodec::Levels::uniform,
                         [](const Optimizer& each) { return each.codecs.v.levels; }) > 0)
    result.notes.emplace_back("Smaller is not safe: adam8-linear often diverges.");
  if (options.source) {
    const WeightTensors tensors = weights_of(options.source->catalog(), options.rules, result);
    Count elements = 0;
    for (const WeightTensor& tensor : tensors) elements += tensor.elements;
    for (const Count times : options.times) {
      require_projectable(elements, times);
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
      add_uses(
          {{elements, std::min(elements, MemoryRequest::kAssumedColumns), elements * sizeof(float), false}},
          1, times, options, result);
    }
  }
  return result;
}

Table memory_table(const MemoryResult& result) {
  using Row = const MemoryUse&;
  std::vector<Field<MemoryUse>> fields = {
      {main_column("params"), [](Row row) { return count_cell(row.parameters); }},
      {column("format"), [](Row row) { return row.weights; }},
      {column("optimizer"), [](Row row) { return row.optimizer; }},
      {column("weight_bytes"), [](Row row) { return count_cell(row.weight_bytes); }},
      {column("gradient_bytes"), [](Row row) { return count_cell(row.gradient_bytes); }},
      {column("state_bytes"), [](Row row) { return count_cell(row.state_bytes); }},
      {main_column("total_bytes"), [](Row row) { return count_cell(row.total()); }},
      {column("times"), [](Row row) { return count_cell(row.times); }}};
  fields.back().column.detail = std::ranges::none_of(result.uses, [](Row row) { return row.times > 1; });
  if (const std::optional<double> gpu = result.gpu_bytes())
    fields.push_back(
        {column("fits"), [gpu](Row row) { return static_cast<double>(row.total()) <= *gpu ? "yes" : "no"; }});
  return make_table(result.uses, std::move(fields));
}

std::string memory_finding(const MemoryResult& result) {
  std::vector<std::string> sentences;
  for (auto first = result.uses.begin(); first != result.uses.end();) {
    const auto last = std::find_if(first, result.uses.end(),
                                   [&](const MemoryUse& use) { return use.parameters != first->parameters; });
    sentences.push_back(size_statement({first, last}, result) + saving_statement({first, last}));
    first = last;
  }
  return result.preface + join(sentences, "\n");
}

}  // namespace quantscope
