// Each function makes the registry entry for one member of a family of formats: its options, and the function
// that builds the format from their values.
#pragma once

#include "engine/formats/registry.h"

namespace quantscope {

FormatEntry integer_entry(unsigned bits);
// A fixed codebook. The levels are indexed by code, and lie within [-1, 1].
FormatEntry codebook_entry(std::string name, std::string description, std::vector<float> levels);
// A codebook whose levels the user gives as an option.
FormatEntry own_codebook_entry();
// A codebook that is fitted to each tensor, starting from the levels in `start`.
FormatEntry fitted_entry(std::string name, std::string description, const std::vector<float>& start);
// Minifloats with a float32 scale for each tensor, row or block. 16-bit types have no scale.
FormatEntry minifloat_entry(std::string name, std::string description, math::Minifloat type);
// Minifloats of which each 32 share a power of two as their scale (OCP microscaling).
FormatEntry mx_entry(std::string name, std::string description, math::Minifloat type);
// Minifloats with an E4M3 scale for each 16 values, and a float32 scale for the tensor.
FormatEntry two_level_entry(std::string name, std::string description, math::Minifloat type);
// `name` must be that of a GGUF type that has a codec.
FormatEntry gguf_entry(std::string name, std::string description);

}  // namespace quantscope
