// The registry entry of a member of each family: its options, and how they make a format.
#pragma once

#include "engine/formats/registry.h"

namespace quantscope {

FormatEntry integer_entry(unsigned bits);
// The levels are by code, within [-1, 1].
FormatEntry codebook_entry(std::string name, std::string description, std::vector<float> levels);
FormatEntry own_codebook_entry();
// The levels are fitted to each tensor, from these on.
FormatEntry fitted_entry(std::string name, std::string description, const std::vector<float>& start);
// With a float32 scale for each tensor, row or block; 16-bit types take none.
FormatEntry minifloat_entry(std::string name, std::string description, math::Minifloat type);
// With a power of two for each 32 values.
FormatEntry mx_entry(std::string name, std::string description, math::Minifloat type);
// With an E4M3 scale for each 16 values, and a float32 one for the tensor.
FormatEntry two_level_entry(std::string name, std::string description, math::Minifloat type);
// By its name among GGUF's types.
FormatEntry gguf_entry(std::string name, std::string description);

}  // namespace quantscope
