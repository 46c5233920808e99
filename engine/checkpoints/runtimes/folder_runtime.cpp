#include "engine/checkpoints/runtimes/folder_runtime.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/checkpoints/layouts/safetensors_layout.h"
#include "engine/checkpoints/model_json.h"
#include "engine/core/error.h"

namespace quantscope {
namespace {

std::string without_weight_ending(const std::string& name) {
  return name.substr(0, name.rfind(".weight"));
}

// A generated model has settings, but no files.
Json source_config(const Catalog& catalog) {
  if (!catalog.folder.empty()) return read_config_json(catalog.folder / "config.json");
  Json config = {{"tie_word_embeddings", catalog.ties_embeddings}};
  for (const auto& [key, value] : catalog.settings) {
    if (const auto* text = std::get_if<std::string>(&value)) config[key] = *text;
    if (const auto* whole = std::get_if<std::int64_t>(&value)) config[key] = *whole;
  }
  return config;
}

}  // namespace

FolderRuntime::FolderRuntime(std::string name, std::shared_ptr<const LanguageModel> model)
    : Runtime(std::move(name), std::move(model)) {
  if (catalog().is_gguf) refuse("it needs a config.json, so export the model's folder and not its GGUF file");
  if (catalog().settings.contains("text_config.model_type") ||
      catalog().settings.contains("vision_config.model_type"))
    refuse("it takes more than text, and we write only language models");
}

std::string FolderRuntime::reason_to_keep(std::size_t tensor) const {
  const WeightId* weight = weight_in(tensor);
  if (weight == nullptr || !is_layer_matrix(model(), *weight) || weight->role == WeightRole::router)
    return "it quantizes only the linear layers, and not embeddings, routers or the output layer";
  return {};
}

DType FolderRuntime::kept_type() const {
  const DType own = model().tensor_of({WeightRole::embedding}).dtype;
  return own == DType::bf16 || own == DType::f16 ? own : DType::f32;
}

Count FolderRuntime::kept_bytes(std::size_t tensor) const {
  const TensorInfo& info = catalog().tensors[tensor];
  return info.has_values() ? info.elements * size_of(kept_type()) : info.bytes;
}

std::string FolderRuntime::module_of(std::size_t tensor) const {
  const WeightId& weight = *weight_in(tensor);
  const std::string name = weight.expert
                               ? catalog().tensors[tensor].name
                               : (model().graph.has_position_embeddings ? "transformer." : "model.") +
                                     weight_name(*model().architecture, Naming::hugging_face, weight);
  return without_weight_ending(name);
}

std::vector<std::string> FolderRuntime::kept_modules(const Recipe& recipe) const {
  std::vector<std::string> modules = {"lm_head"};
  for (std::size_t i = 0; i < recipe.weights.size(); ++i) {
    const WeightId* weight = weight_in(i);
    if (weight != nullptr && is_layer_matrix(model(), *weight) && !recipe.weights[i].format &&
        (!weight->expert || !keeps(i)))
      modules.push_back(module_of(i));
  }
  return modules;
}

std::unique_ptr<Writer> FolderRuntime::open_writer(const Recipe& recipe, const InputAbsmax& inputs) const {
  auto writer = std::make_unique<Writer>(catalog(), kWeightsFileName);
  for (const std::size_t i : ExportTarget{catalog(), recipe}.tensors()) {
    const TensorInfo& info = catalog().tensors[i];
    const Treatment& treatment = recipe.weights[i];
    if (!treatment.format) {
      if (info.is_parameter()) writer->add_restacked_values(i, kept_type());
      continue;
    }
    const Count columns = columns_of(info, treatment.axis);
    writer->set_sink(i, add_layer({without_weight_ending(info.name), *treatment.format,
                                   info.elements / columns, columns, inputs.contains(i) ? inputs.at(i) : 1},
                                  *writer));
  }
  writer->set_header([](std::vector<OutputTensor>& outputs) {
    return lay_out_safetensors(outputs, {{"format", "pt"}, {kExportMark, "1"}});
  });
  return writer;
}

std::string FolderRuntime::config(const Recipe& recipe) const {
  Json config = source_config(catalog());
  for (const char* key : {"compression_config", "quantization", "quantization_config"}) config.erase(key);
  for (const char* key : {"dtype", "torch_dtype"}) config[key] = torch_type(compute_type(recipe));
  if (std::ranges::any_of(recipe.weights,
                          [](const Treatment& treatment) { return treatment.format != nullptr; }))
    config["quantization_config"] = quantization_config(recipe);
  return config.dump(2) + '\n';
}

std::string torch_type(DType dtype) {
  return dtype == DType::bf16 ? "bfloat16" : dtype == DType::f16 ? "float16" : "float32";
}

ByteSink gathering_sink(std::shared_ptr<std::string> bytes, Count size) {
  return [bytes = std::move(bytes), size](Count offset, std::span<const std::uint8_t> part) {
    bytes->resize(size);
    std::memcpy(&(*bytes)[offset], part.data(), part.size());
  };
}

}  // namespace quantscope
