// Quantizes a whole tensor into packed codes and scales in memory, and restores it.
#pragma once

#include "engine/backends/execution.h"
#include "engine/formats/packed_tensor.h"

namespace quantscope {

PackedTensor quantize(const TensorView& view, const Format& format, Execution& execution);
// Like quantize(), but reuses the memory that `packed` already has.
void quantize_into(PackedTensor& packed, const TensorView& view, const Format& format, Execution& execution);

// Writes the restored values, with the rows end to end. Throws if `out_bytes` is too small.
void restore(const PackedTensor& packed, DType dtype, void* out, Count out_bytes, Execution& execution);

}  // namespace quantscope
