// Tensors that a file builds from several arrays, such as a sparse tensor or a quantized one with its scales.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "engine/io/stored_tensor.h"

namespace quantscope {

// The arrays and the settings of one such tensor. An array may have parts of its own. An array of a type that
// is narrower than a byte, such as i4, has a reader that counts bytes.
struct TensorParts {
  std::string type;  // one of the names below, or the name of a Python class without its module
  std::map<std::string, StoredTensor> arrays;
  std::map<std::string, std::vector<std::int64_t>> numbers;
  std::map<std::string, std::string> texts;

  // Returns null if there is no such array.
  [[nodiscard]] const StoredTensor* array(const std::string& name) const;
  // Returns nothing unless the setting is a single number.
  [[nodiscard]] std::optional<std::int64_t> number(const std::string& name) const;
  // Returns an empty string if there is no such setting.
  [[nodiscard]] std::string text(const std::string& name) const;
};

// (codes − zero_point) × scale. There is one scale, or one for each index of `axis`, or one for each
// `block_size` indices of `axis` and every index of the other axes. The zero points may be absent.
inline constexpr const char* kAffineParts = "affine";
// The arrays codes, scale, zero_point and g_idx of ONNX Runtime's MatMulNBits, with its bits and block_size.
inline constexpr const char* kMatMulNBitsParts = "MatMulNBits";
// The start of sparse_coo, which has indices and values, and of sparse_csr, sparse_csc, sparse_bsr and
// sparse_bsc, which also have compressed_indices.
inline constexpr std::string_view kSparseParts = "sparse_";

// Returns an unread tensor of this shape, whose bytes are those of all the arrays.
StoredTensor tensor_of_parts(const SharedFile& file, std::string name, Shape shape, TensorParts parts);
// Returns an unread tensor that has no values at all.
StoredTensor unread_tensor(const SharedFile& file, std::string name, Shape shape, std::string type,
                           std::string reason);

// Returns a reader of the tensor's values in row-major order, whatever its strides. The tensor must not be
// empty, and a value must have 1, 2, 4 or 8 bytes if it has strides.
RangeReader row_major_reader(const StoredTensor& tensor);

// Opens a file that `owner` names by a relative path. Throws if it is missing, or if the path leads out of
// the owner's folder.
SharedFile open_data_file(const InputFile& owner, const std::string& relative);

}  // namespace quantscope
