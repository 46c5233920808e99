// Pairs the tensors of a Hugging Face checkpoint with those of the GGUF file that was converted from it.
#pragma once

#include "engine/model/weight_places.h"

namespace quantscope {

// True if any name is of the kind that llama.cpp's converter gives to a layer's tensors.
bool has_gguf_names(const Catalog& catalog);

// Returns the architecture of a checkpoint and a GGUF file, given in either order. Only one of them needs to
// name it. Returns null if we do not know that conversion.
const Architecture* converted_architecture(const Catalog& a, const Catalog& b);
// Returns a clause for an error that says why converted_architecture() is null.
std::string unknown_conversion(const Catalog& a, const Catalog& b);

// Where the other side keeps the values of one of our tensors.
struct Counterpart {
  std::vector<WeightPlace> parts;  // in the order of our rows; empty if they lack any of it
  Shape shape;                     // of their values when they are arranged like ours
  Count padding_rows = 0;          // our last rows, which the converter has dropped
  bool is_tied = false;            // whether we have an output layer, for which they use their embeddings
};

// Pairs two catalogs, of which exactly one is GGUF. They must outlive this object.
class Conversion {
 public:
  Conversion(const Architecture& architecture, const Catalog& ours, const Catalog& theirs);

  [[nodiscard]] Counterpart counterpart(const TensorInfo& ours) const;
  // Returns the index of their tensor that holds this weight.
  [[nodiscard]] std::optional<std::size_t> their_tensor(const WeightId& weight) const;

 private:
  void allow_for_padding(Counterpart& found, const TensorInfo& ours) const;

  const Architecture& architecture_;
  const Catalog& ours_;
  const Catalog& theirs_;
  WeightPlaces places_;
};

}  // namespace quantscope
