#pragma once

#include <cstdint>
#include <vector>

namespace quantscope {

// An index into a model's vocabulary.
using Token = std::uint32_t;
using Tokens = std::vector<Token>;

}  // namespace quantscope
