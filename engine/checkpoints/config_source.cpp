#include "engine/checkpoints/config_source.h"

#include <algorithm>

#include "engine/checkpoints/model_folder.h"
#include "engine/checkpoints/model_json.h"
#include "engine/checkpoints/presets.h"
#include "engine/checkpoints/tensor_names.h"
#include "engine/core/error.h"
#include "engine/core/setting_values.h"
#include "engine/model/model_shape.h"

namespace quantscope {
namespace {

class ConfigSource final : public TensorSource {
 public:
  explicit ConfigSource(Catalog catalog) : catalog_(std::move(catalog)) {}
  [[nodiscard]] const Catalog& catalog() const override { return catalog_; }
  void read(std::size_t /*tensor*/, Range /*values*/, void* /*out*/) const override {
    throw Error(catalog_.lack_of_weights);
  }

 private:
  Catalog catalog_;
};

DType configured_dtype(const ModelSettings& settings) {
  for (const char* key : {"dtype", "torch_dtype", "text_config.dtype", "text_config.torch_dtype"}) {
    if (const auto* name = find_setting<std::string>(settings, key))
      return *name == "bfloat16" ? DType::bf16 : *name == "float16" ? DType::f16 : DType::f32;
  }
  return DType::f32;
}

void list_configured(const ModelShape& model, const std::vector<ModelShape::Weight>& weights,
                     Catalog& catalog) {
  const DType dtype = configured_dtype(catalog.settings);
  const auto add = [&](const WeightId& weight, Shape shape) {
    if (change_of(*model.architecture, weight) == WeightChange::transposed) std::ranges::reverse(shape);
    const char* wrapper = weight.role == WeightRole::output ? ""
                          : model.is_gpt2()                 ? "transformer."
                                                            : "model.";
    mark_undecoded(
        catalog.tensors.emplace_back(float_tensor_info(
            wrapper + weight_name(*model.architecture, Naming::hugging_face, weight), shape, dtype)),
        "only the config is here");
  };
  for (const auto& [weight, shape] : weights) {
    add(weight, shape.inputs > 1 ? Shape{shape.outputs, shape.inputs} : Shape{shape.outputs});
    if (std::ranges::count(model.biased, weight.role) > 0) add(weight.bias(), {shape.outputs});
  }
}

}  // namespace

std::filesystem::path lone_config_at(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_directory(path, ignored))
    return path.extension() == ".json" && !path.string().ends_with(".index.json") && is_present(path) ? path
                                                                                                      : "";
  return is_present(path / "config.json") && !holds_weight_files(path) ? path / "config.json" : "";
}

std::unique_ptr<TensorSource> open_config(const std::filesystem::path& config, const std::string& label,
                                          std::string lack_of_weights) {
  const ModelConfig read = read_model_config(config);
  Catalog catalog{.label = label,
                  .preset = preset_for(read),
                  .files = {config},
                  .ties_embeddings = read.ties_embeddings,
                  .lack_of_weights = std::move(lack_of_weights),
                  .settings = read.settings};
  const ModelShape model = model_shape(catalog);
  list_configured(model, model.outer_weights(), catalog);
  for (Count layer = 0; layer < model.layers.size(); ++layer)
    list_configured(model, model.weights_of(layer), catalog);
  std::ranges::sort(catalog.tensors, NaturalOrder(), &TensorInfo::name);
  catalog.notes.emplace_back("The shapes come from the config alone.");
  if (!read.text_model_type.empty()) catalog.notes.emplace_back("Only its language model is counted.");
  if (!read.quantization.method().empty())
    catalog.notes.emplace_back("The config's own quantization is not applied.");
  return std::make_unique<ConfigSource>(std::move(catalog));
}

}  // namespace quantscope
