#include "engine/checkpoints/runtimes/runtime.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/error.h"
#include "engine/core/text.h"

namespace quantscope {

Runtime::Runtime(std::string name, std::shared_ptr<const LanguageModel> model)
    : name_(std::move(name)), model_(std::move(model)) {
  for (const auto& [weight, place] : model_->places) weights_.emplace(place.tensor, weight);
  if (const std::optional<Notice> unread = refuse_undecoded({}, catalog())) throw Error(unread->text);
}

const WeightId* Runtime::weight_in(std::size_t tensor) const {
  const auto found = weights_.find(tensor);
  return found != weights_.end() ? &found->second : nullptr;
}

std::vector<TensorGroup> Runtime::group_by(
    const std::function<std::optional<WeightRole>(WeightRole)>& leader) const {
  std::map<std::pair<Count, WeightRole>, TensorGroup> groups;
  for (const auto& [weight, place] : model_->places) {
    if (const auto role = leader(weight.role); role && !weight.is_bias)
      groups[{weight.layer, *role}].push_back(place.tensor);
  }
  std::vector<TensorGroup> listed(groups.size());
  std::ranges::transform(groups, listed.begin(), [](const auto& entry) { return entry.second; });
  return listed;
}

void Runtime::refuse(const std::string& reason) const {
  throw Error(fmt::format("{} cannot load {}: {}", name_, catalog().label, reason));
}

void Runtime::require(const Format& format) const {
  if (const std::string problem = format.rotation > 1 ? "rotate is only for analysis" : obstacle(format);
      !problem.empty())
    throw Error(fmt::format("{} cannot load {}: {}", name_, format.spec, problem));
}

Notices Runtime::require(const Recipe& recipe) const {
  const auto spec_of = [&](std::size_t tensor) -> std::string {
    return recipe.weights[tensor].format ? recipe.weights[tensor].format->canonical : "no format";
  };
  const auto name_of = [&](std::size_t tensor) { return catalog().tensors[tensor].name; };
  const auto refuse_pair = [&](std::size_t a, std::size_t b, const char* rule) {
    if (spec_of(a) != spec_of(b))
      throw Error(fmt::format("{} {}, but the recipe gives '{}' {} and '{}' {}", name_, rule, name_of(a),
                              spec_of(a), name_of(b), spec_of(b)));
  };
  Notices warnings = warnings_;
  std::optional<std::size_t> first;
  for (std::size_t tensor = 0; tensor < recipe.weights.size(); ++tensor) {
    const auto& [format, axis, is_ignored] = recipe.weights[tensor];
    if (!format || kept_bytes(tensor) == 0) continue;
    require(*format);
    std::string problem = weight_in(tensor) == nullptr             ? "the model does not use it"
                          : !model_->is_matrix(*weight_in(tensor)) ? "it is no matrix"
                                                                   : obstacle(tensor, *format);
    if (problem.empty() && axis != model_->output_axis(*weight_in(tensor)))
      problem = "its blocks must run along the inputs, so leave its axis alone";
    if (!problem.empty())
      throw Error(
          fmt::format("{} cannot load '{}' as {}: {}", name_, name_of(tensor), format->spec, problem));
    if (!first) first = tensor;
    if (!mixes_formats()) refuse_pair(*first, tensor, "gives all quantized layers one format");
    if (const Notice warning = caution(*format);
        !warning.text.empty() && std::ranges::count(warnings, warning) == 0)
      warnings.push_back(warning);
  }
  for (const TensorGroup& group : fused_tensors()) {
    for (const std::size_t tensor : group)
      refuse_pair(group.front(), tensor, "needs one format for the matrices that are fused");
  }
  return warnings;
}

const std::vector<std::string>& runtime_names() {
  static const std::vector<std::string> names = {kBitsandbytes, kLlamaCpp, kCompressedTensors};
  return names;
}

std::shared_ptr<const Runtime> open_runtime(const std::string& name,
                                            std::shared_ptr<const LanguageModel> model,
                                            const std::optional<Format>& activations) {
  if (name == kCompressedTensors) return open_compressed_tensors(std::move(model), activations);
  if (activations)
    throw Error(fmt::format("{} stores no format for activations; only {} does", name, kCompressedTensors));
  if (name == kLlamaCpp) return open_llama_cpp(std::move(model));
  if (name == kBitsandbytes) return open_bitsandbytes(std::move(model));
  throw Error(fmt::format("unknown runtime '{}'", name));
}

}  // namespace quantscope
