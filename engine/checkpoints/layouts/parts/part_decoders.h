// Decoders of the tensors that a file builds from several arrays; see TensorParts.
#pragma once

#include <functional>

#include "engine/checkpoints/layouts/code_readers.h"
#include "engine/io/tensor_parts.h"

namespace quantscope {

// Each returns a reader of float32 values, or an empty one if the parts are not of its kind. It sets the
// tensor's stored_type, and its strides if it does not read in row-major order. The tensor must not be empty.
// If the parts do not fit together, it gives up as PackedWeight does.
RangeReader decode_affine_parts(TensorInfo& tensor, const TensorParts& parts);
RangeReader decode_matmul_nbits(TensorInfo& tensor, const TensorParts& parts);
RangeReader decode_sparse_parts(TensorInfo& tensor, const TensorParts& parts);
RangeReader decode_torchao_parts(TensorInfo& tensor, const TensorParts& parts);

// Makes the tensor one of float32 values with the reader that `decode` returns. If that gives up, the tensor
// becomes unread, with the reason. If it returns an empty reader, the tensor stays as it is.
void decode_or_give_reason(StoredTensor& tensor, const std::function<RangeReader()>& decode);

// Gives up unless the array is there, holds numbers, and has this many of them.
const StoredTensor& require_count(const StoredTensor* array, const char* what, Count elements);
// Reads a table with the level of each code of this many bits, or gives up.
CodeTable stored_levels(const StoredTensor* array, unsigned bits);
// Returns the number of blocks along each axis. The last block of an axis may be short.
Shape block_counts(const Shape& shape, const Shape& block);
// `floats` reads rows of `stored_width` values. The result reads only the first `width` of each row.
RangeReader without_row_padding(RangeReader floats, Count stored_width, Count width);

}  // namespace quantscope
