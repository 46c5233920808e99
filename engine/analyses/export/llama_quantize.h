// A recipe as the arguments of llama.cpp's llama-quantize.
#pragma once

#include "engine/core/tensor_source.h"
#include "engine/quantize/recipe.h"

namespace quantscope {

// False for the tensors that it copies, whatever it is told.
bool llama_quantize_converts(const TensorInfo& tensor);

// An option on each line, with nothing that a shell would split or expand. Throws when the source is not
// GGUF, or the program cannot do what is assigned.
std::string llama_quantize_arguments(const Catalog& catalog, const Recipe& recipe);
std::string llama_quantize_usage(const std::filesystem::path& arguments, const Catalog& catalog);

}  // namespace quantscope
