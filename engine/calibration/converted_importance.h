// Carries importance from a Hugging Face checkpoint to its GGUF file, and the other way round.
#pragma once

#include <map>
#include <string>

#include "engine/calibration/importance_file.h"
#include "engine/model/architectures.h"

namespace quantscope {

// A stack's entry has one row of `width` inputs for all of its experts, or a row for each.
TensorImportance importance_of_expert(const TensorImportance& stack, Count expert, Count width);

// Finds the entries that have GGUF's names if the model is not GGUF, and Hugging Face's names if it is. The
// file and the model must outlive this object.
class ConvertedImportance {
 public:
  ConvertedImportance(const ImportanceFile& file, const Catalog& model);

  // Returns the entry arranged for this tensor, or an empty one.
  [[nodiscard]] TensorImportance find(const TensorInfo& tensor) const;
  // If an unknown conversion may be why nothing is found, returns a clause to append to an error.
  [[nodiscard]] std::string doubt() const;

 private:
  [[nodiscard]] TensorImportance find_by(const Architecture& architecture, const TensorInfo& tensor) const;

  const Catalog& model_;
  const Architecture* architecture_;  // null if it is not known
  bool has_gguf_names_ = false;
  std::map<const Architecture*, std::map<WeightId, const TensorImportance*>> entries_;
};

}  // namespace quantscope
