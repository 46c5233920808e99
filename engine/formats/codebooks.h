// Makes codebooks, from built-in levels or from a user's list of numbers.
#pragma once

#include <string_view>
#include <vector>

#include "engine/math/coding.h"

namespace quantscope {

// Takes 1 to 16 levels, indexed by code, and adds the tables that find the nearest one.
math::Codebook make_codebook(const std::vector<float>& levels);

// Turns a user's numbers into levels: sorted, without repeats, and scaled so that the largest magnitude is 1.
// Throws an error that says what is allowed if they make no codebook.
std::vector<float> normalised_levels(std::vector<double> numbers);
// Parses a typed list of numbers, and normalises it in the same way.
std::vector<float> parse_levels(std::string_view typed);

}  // namespace quantscope
