#pragma once

#include <string>

namespace quantscope {

// Returns whether a model of this type ties its output head to its embeddings when its config does not say.
bool ties_embeddings_by_default(const std::string& model_type);

}  // namespace quantscope
