#include "engine/model/language_model.h"

#include <fmt/format.h>

#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/model/graph_builder.h"

namespace quantscope {
namespace {

void tie_output_layer(WeightPlaces& places, const Catalog& stored, const Catalog& described) {
  const auto embedding = places.find({WeightRole::embedding});
  const auto output = places.find({WeightRole::output});
  // llama.cpp ties any model that has no output layer. A config says whether its model is tied.
  const bool is_tied = output != places.end() ? stored.tensors[output->second.tensor].is_tied_copy()
                                              : described.is_gguf || described.ties_embeddings;
  if (is_tied && embedding != places.end()) places[{WeightRole::output}] = embedding->second;
}

WeightPlaces used_places(const WeightPlaces& all, const ModelGraph& graph) {
  WeightPlaces used;
  for (const WeightId& weight : graph.weights()) used[weight] = all.at(weight);
  return used;
}

Notices run_warnings(const LanguageModel& model, const RunSettings& settings) {
  const Catalog& catalog = model.catalog();
  const std::set<std::size_t> used = model.used_tensors();
  std::vector<std::string> idle;
  for (std::size_t i = 0; i < catalog.tensors.size(); ++i) {
    if (catalog.tensors[i].is_parameter() && !used.contains(i)) idle.push_back(catalog.tensors[i].name);
  }
  Notices warnings;
  if (!idle.empty())
    warnings.emplace_back(fmt::format(
        "{} has weights that its language model does not use, so the run says nothing of them: {}.",
        catalog.label, some_of(idle)));
  if (const auto longest = settings.number(Hyperparameter::context);
      longest && static_cast<double>(model.context) > *longest)
    warnings.emplace_back(fmt::format("{} was made for at most {} tokens, and a window has {}.",
                                      catalog.label, *longest, model.context));
  return warnings;
}

}  // namespace

Count LanguageModel::stored_row(const WeightId& weight, Count row) const {
  const WeightPlace& place = places.at(weight);
  const bool is_paired =
      place.change == WeightChange::paired_rows && catalog().is_gguf && place.head_rows > 0;
  return place.rows.begin + (is_paired ? paired_row(row, place.head_rows, Naming::hugging_face) : row);
}

std::set<std::size_t> LanguageModel::used_tensors() const {
  std::set<std::size_t> used;
  for (const auto& [weight, place] : places) used.insert(place.tensor);
  return used;
}

bool is_outside_layers(WeightRole role) {
  using enum WeightRole;
  return role == embedding || role == positions || role == output_norm || role == output;
}

bool is_layer_matrix(const LanguageModel& model, const WeightId& weight) {
  return !is_outside_layers(weight.role) && !weight.is_bias && model.is_matrix(weight);
}

std::string run_obstacle(const Catalog& catalog) {
  const Architecture* architecture = architecture_of(catalog);
  if (architecture != nullptr && architecture->build != nullptr) return {};
  if (architecture_name(catalog).empty())
    return "it has no config.json or GGUF header that names its architecture; open a language model, or "
           "sample-lm";
  std::vector<std::string> known;
  for (const Architecture& each : architectures()) {
    if (each.build != nullptr) known.emplace_back(each.model_types.front());
  }
  return fmt::format("the model type '{}' is not supported; the types that run are {}",
                     architecture_name(catalog), join_as_prose(known));
}

LanguageModel load_language_model(std::shared_ptr<const TensorSource> source, Count context,
                                  const Catalog* original) {
  const Catalog& stored = source->catalog();
  const bool borrows =
      original != nullptr && architecture_name(stored).empty() && stored.is_gguf == original->is_gguf;
  const Catalog described{.label = stored.label,
                          .ties_embeddings = (borrows ? *original : stored).ties_embeddings,
                          .is_gguf = stored.is_gguf,
                          .settings = (borrows ? *original : stored).settings};
  const RunSettings settings(described);
  if (const std::string obstacle = run_obstacle(described); !obstacle.empty()) settings.fail(obstacle);
  if (settings.find("transform_config.location")) settings.refuse("transform_config.location");
  for (const TensorInfo& tensor : stored.tensors) {
    if (tensor.name.ends_with(".pre_quant_scale"))
      settings.fail(tensor.name + " scales an input, which is not supported");
  }
  const Architecture& architecture = *architecture_of(described);
  WeightPlaces places = find_weight_places(architecture, stored, described);
  tie_output_layer(places, stored, described);
  GraphBuilder builder(architecture, *source, places, settings, context);
  architecture.build(builder);
  LanguageModel model{std::move(source), &architecture, context, builder.graph(),
                      used_places(places, builder.graph())};
  model.warnings = run_warnings(model, settings);
  return model;
}

}  // namespace quantscope
