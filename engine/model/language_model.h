// A checkpoint that can be run.
#pragma once

#include <set>

#include "engine/model/graph.h"
#include "engine/model/weight_places.h"

namespace quantscope {

struct LanguageModel {
  std::shared_ptr<const TensorSource> source;
  const Architecture* architecture = nullptr;
  Count context = 0;  // the length of the windows that the graph is for
  ModelGraph graph;
  WeightPlaces places;  // of the weights that are used. A tied output layer has the embeddings' place
  Notices warnings;

  [[nodiscard]] const Catalog& catalog() const { return source->catalog(); }
  [[nodiscard]] const TensorInfo& tensor_of(const WeightId& weight) const {
    return catalog().tensors[places.at(weight).tensor];
  }
  [[nodiscard]] bool is_matrix(const WeightId& weight) const { return tensor_of(weight).shape.size() == 2; }
  [[nodiscard]] bool ties_embeddings() const {
    return places.at({WeightRole::output}).tensor == places.at({WeightRole::embedding}).tensor;
  }
  // Returns the axis of the weight's tensor that numbers its outputs, or for an embedding its rows.
  [[nodiscard]] int output_axis(const WeightId& weight) const {
    return places.at(weight).has_outputs_last(catalog()) ? 1 : 0;
  }
  // Returns the place along that axis of a row of the weight, as the graph counts them.
  [[nodiscard]] Count stored_row(const WeightId& weight, Count row) const;
  // Returns the places in the catalog of the tensors that hold its weights.
  [[nodiscard]] std::set<std::size_t> used_tensors() const;
};

bool is_outside_layers(WeightRole role);
// Returns whether the weight is a matrix that multiplies an input within a layer.
bool is_layer_matrix(const LanguageModel& model, const WeightId& weight);

// Returns why a source of this architecture cannot be run, or an empty string. load_language_model() may
// still find a fault in its settings or its weights.
std::string run_obstacle(const Catalog& catalog);

// Reads only headers. Throws an error that names the cause if the source cannot be run. A source that has no
// settings of its own takes those of `original`, if that is given.
LanguageModel load_language_model(std::shared_ptr<const TensorSource> source, Count context,
                                  const Catalog* original = nullptr);

}  // namespace quantscope
