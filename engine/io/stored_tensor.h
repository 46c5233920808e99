// What every reader gives: tensors as their headers describe them, each with a way to fetch its values.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "engine/core/notice.h"
#include "engine/core/tensor_info.h"
#include "engine/io/input_file.h"

namespace quantscope {

using SharedFile = std::shared_ptr<const InputFile>;
// Copies a range of bytes, or of values. Several threads may call it at once.
using RangeReader = std::function<void(Range, void* out)>;

struct StoredTensor {
  TensorInfo info;
  SharedFile file;
  RangeReader read;  // stored values, in the info's dtype where they are floats
};

using Metadata = std::map<std::string, std::string>;

struct Shard {
  SharedFile file;
  std::vector<StoredTensor> tensors;
  Notices notes;
  Metadata metadata;  // our own keys in a safetensors header
};

struct StoredType {
  std::string name;  // as listed
  Count size = 0;
  TensorInfo::Content content = TensorInfo::Content::not_floats;
  DType dtype = DType::f32;
};

// By its listed name, such as bf16, i64 or f8_e4m3.
std::optional<StoredType> stored_type_named(std::string_view name);
// Throws, naming the file, when the shape is past the limits.
TensorInfo stored_info(const InputFile& file, std::string name, Shape shape, const StoredType& type);
void check_tensor_count(const InputFile& file, Count count);
[[noreturn]] void fail_as_truncated(const InputFile& file, Count expected_bytes);

RangeReader bytes_of_file(SharedFile file, Count offset = 0);
RangeReader values_in_bytes(RangeReader bytes, Count offset, Count value_size, bool is_big_endian = false);

}  // namespace quantscope
