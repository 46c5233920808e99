// Translates a recipe into arguments for llama.cpp's llama-quantize.
#pragma once

#include "engine/core/tensor_source.h"
#include "engine/quantize/recipe.h"

namespace quantscope {

// False for the tensors that llama-quantize copies unchanged, whatever its arguments say.
bool llama_quantize_converts(const TensorInfo& tensor);

// llama-quantize makes its blocks along the last axis alone, even in a tensor of three axes.
bool llama_quantize_holds(const TensorInfo& tensor, const Format& format);

// Returns one option on each line, with nothing that a shell would split or expand. Throws if the source is
// not GGUF, or if llama-quantize cannot apply the recipe.
std::string llama_quantize_arguments(const Catalog& catalog, const Recipe& recipe);
// Returns the shell command that runs llama-quantize with the arguments saved at this path.
std::string llama_quantize_usage(const std::filesystem::path& arguments, const Catalog& catalog);

}  // namespace quantscope
