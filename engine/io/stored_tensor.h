// What every file reader returns: tensors as the header describes them, each with a function that fetches its
// values.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "engine/core/notice.h"
#include "engine/core/tensor_info.h"
#include "engine/io/input_file.h"

namespace quantscope {

using SharedFile = std::shared_ptr<const InputFile>;
// Copies a range to `out`. The range counts bytes or values, as each use says. Several threads may call it at
// once.
using RangeReader = std::function<void(Range, void* out)>;

struct TensorParts;

// A tensor in a file. Its values are not read until they are asked for.
struct StoredTensor {
  TensorInfo info;
  SharedFile file;
  RangeReader read;  // counts values, in stored order; floats have the info's dtype
  // Set if the file builds the tensor from several arrays. It is then unread until a layout decodes them.
  std::shared_ptr<const TensorParts> parts;
  std::uint32_t parameter_group = 0;  // for optimizer state, the position of its group in param_groups
};

using Metadata = std::map<std::string, std::string>;

// The contents of one file of a checkpoint.
struct Shard {
  SharedFile file;
  std::vector<StoredTensor> tensors;
  Notices notes;
  Metadata metadata;                              // our own keys in a safetensors header, and torchao's
  std::vector<std::filesystem::path> data_files;  // other files in which this one places values
  std::set<std::string> absorbed;                 // arrays that a layout has made part of a weight
};

// The type of a tensor's elements in a file.
struct StoredType {
  std::string name;  // as the `list` command shows it
  Count size = 0;    // in bytes, or 0 if it is unknown
  TensorInfo::Content content = TensorInfo::Content::not_floats;
  DType dtype = DType::f32;
};

// Looks up a name such as bf16, i64 or f8_e4m3.
std::optional<StoredType> stored_type_named(std::string_view name);
// Describes a tensor in row-major order. Throws, naming the file, if the shape is past the limits.
TensorInfo stored_info(const InputFile& file, std::string name, Shape shape, const StoredType& type);
// Throws if the count is above limits::kTensors.
void check_tensor_count(const InputFile& file, Count count);
// Throws an error that says the file is shorter than `expected_bytes`.
[[noreturn]] void fail_as_truncated(const InputFile& file, Count expected_bytes);

// Returns a reader of the file's bytes, counted from `offset`.
RangeReader bytes_of_file(SharedFile file, Count offset = 0);
// Returns a reader of values of `value_size` bytes each, which begin at byte `offset` of `bytes`. It swaps
// big-endian values into little-endian order.
RangeReader values_in_bytes(RangeReader bytes, Count offset, Count value_size, bool is_big_endian = false);

}  // namespace quantscope
