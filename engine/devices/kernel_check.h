// Each kernel against the reference in one call, in fresh buffers of the exact size, where a memory checker
// sees any access past an end.
#pragma once

#include <string>

#include "engine/backends/backend.h"

namespace quantscope {

struct KernelCall {
  std::string spec;  // of a format that needs neither the processor nor the groups of double quantization
  DType dtype = DType::f32;
  Count count = 1;
  Count shift = 0;  // items by which every pointer is moved off its alignment
  RowCut cut;
  float known_absmax = math::kAbsmaxUnknown;
};

// Counts are equal, and sums within 1e-5.
bool sums_agree(const math::ErrorSums& expected, const math::ErrorSums& actual);

// The first difference, or nothing.
std::string kernel_difference(const KernelCall& call, const Backend& backend);

}  // namespace quantscope
