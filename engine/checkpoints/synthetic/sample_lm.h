#pragma once

#include <memory>

#include "engine/core/tensor_source.h"

namespace quantscope {

inline constexpr const char* kSampleLm = "sample-lm";

// A toy language model that predicts bytes. tests/peers/make_sample_lm.py trained it.
std::unique_ptr<TensorSource> open_sample_lm();

}  // namespace quantscope
