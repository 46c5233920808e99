#include "engine/formats/packed_tensor.h"

#include <fmt/core.h>

#include "engine/core/error.h"
#include "engine/core/tensor_info.h"

namespace quantscope {

Count PackedTensor::bytes() const {
  return StoredSize{
      .code_bytes = codes.size(), .scale_bytes = scales.size(), .scale_groups = group_absmax.size()}
      .total();
}

void PackedTensor::validate() const {
  const std::string subject = fmt::format("packed {} tensor of shape {}x{}", format.spec, rows, columns);
  if (!element_count({rows, columns})) throw Error(subject + ": the shape overflows");
  const auto expect = [&](const char* part, Count expected, Count actual) {
    if (expected != actual) {
      throw Error(
          fmt::format("{}: wrong size of {}: expected {} bytes, got {}", subject, part, expected, actual));
    }
  };
  const StoredSize size = stored_size(format, elements(), columns);
  expect("codes", size.code_bytes, codes.size());
  expect("scales", size.scale_bytes, scales.size());
  expect("group scales", size.scale_groups * sizeof(float), group_absmax.size() * sizeof(float));
}

}  // namespace quantscope
