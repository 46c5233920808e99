#pragma once

#include <string_view>
#include <vector>

#include "engine/math/coding.h"

namespace quantscope {

// From up to 16 levels, by code.
math::Codebook make_codebook(const std::vector<float>& levels);

// A user's numbers as levels: sorted, each once, and scaled so that the largest magnitude is 1. Throws,
// saying what is allowed, when they make no codebook.
std::vector<float> normalised_levels(std::vector<double> numbers);
// The same from a typed list.
std::vector<float> parse_levels(std::string_view typed);

}  // namespace quantscope
