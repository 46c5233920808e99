// Finds each weight of an architecture among the tensors of a checkpoint.
#pragma once

#include <map>

#include "engine/model/architectures.h"

namespace quantscope {

// Some rows of a stored tensor. A vector's rows are its values.
struct WeightPlace {
  std::size_t tensor = 0;
  Range rows;
  WeightChange change = WeightChange::none;
  Count head_rows = 0;  // for paired_rows; see rows_per_head()

  // Returns whether the catalog stores it in by out, as GPT-2 does until it is converted to GGUF.
  [[nodiscard]] bool has_outputs_last(const Catalog& stored) const {
    return change == WeightChange::transposed && !stored.is_gguf;
  }
  // Returns whether the model adds 1 to each stored value, as Gemma's norms do until they are converted.
  [[nodiscard]] bool lacks_one(const Catalog& stored) const {
    return change == WeightChange::plus_one && !stored.is_gguf;
  }
};

using WeightPlaces = std::map<WeightId, WeightPlace>;

// `described` is a catalog of the same model that has its hyperparameters, and may be `stored` itself.
WeightPlaces find_weight_places(const Architecture& architecture, const Catalog& stored,
                                const Catalog& described);

// Returns the row on the other side that holds `row` of a weight whose change is paired_rows. `from` is the
// side on which `row` counts, and `head_rows` must be even.
Count paired_row(Count row, Count head_rows, Naming from);

// Returns the rows in each head of a query or key of this many rows, or 0 if they cannot be paired.
Count rows_per_head(const Catalog& model, WeightRole role, Count rows);

}  // namespace quantscope
