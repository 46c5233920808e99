#pragma once

#include <memory>

#include "engine/core/tensor_source.h"

namespace quantscope {

// A small synthetic transformer, with the heavy tails and outliers that make formats differ.
std::unique_ptr<TensorSource> open_sample(std::uint64_t seed);

}  // namespace quantscope
