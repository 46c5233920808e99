// Compares single calls of a backend's quantizing kernels with those of the reference backend.
#pragma once

#include <string>

#include "engine/backends/backend.h"

namespace quantscope {

// One test case. Its format must run on a GPU, and must not use double quantization.
struct KernelCall {
  std::string spec;
  DType dtype = DType::f32;
  Count count = 1;
  Count shift = 0;  // items by which every pointer is moved off its alignment
  RowCut cut;
  float known_absmax = math::kAbsmaxUnknown;
};

// Returns whether the counts are equal and the sums agree within a relative 1e-5.
bool sums_agree(const math::ErrorSums& expected, const math::ErrorSums& actual);

// Describes the first difference from the reference, or returns an empty string.
std::string kernel_difference(const KernelCall& call, const Backend& backend);

}  // namespace quantscope
