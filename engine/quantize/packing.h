// Whole tensors to real packed codes and scales, and back.
#pragma once

#include "engine/backends/execution.h"
#include "engine/formats/packed_tensor.h"

namespace quantscope {

PackedTensor quantize(const TensorView& view, const Format& format, Execution& execution);
// The same, reusing the memory that `packed` has.
void quantize_into(PackedTensor& packed, const TensorView& view, const Format& format, Execution& execution);

// Writes the rows end to end. Throws when `out_bytes` is too few.
void restore(const PackedTensor& packed, DType dtype, void* out, Count out_bytes, Execution& execution);

}  // namespace quantscope
