// The mixtures of types that llama-quantize knows by name, such as Q4_K_M.
#pragma once

#include "engine/model/language_model.h"
#include "engine/quantize/recipe.h"

namespace quantscope {

struct Mixture {
  std::string name;
  std::string type;         // of most tensors
  std::uint32_t file_type;  // general.file_type
};

const std::vector<Mixture>& mixtures();
std::vector<std::string> mixture_names();

// Returns the types that llama-quantize would choose, which differ a little if it is given an imatrix. The
// name must be that of a mixture.
Recipe mixture_recipe(const LanguageModel& model, const std::string& name, bool has_imatrix);

// Returns whether llama-quantize gives this weight a type.
bool is_mixed(const LanguageModel& model, const WeightId& weight);

}  // namespace quantscope
