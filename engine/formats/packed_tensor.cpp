#include "engine/formats/packed_tensor.h"

#include <fmt/core.h>

#include "engine/core/error.h"
#include "engine/core/tensor_info.h"

namespace quantscope {

std::string unpackable(const Format& format) {
  return format.spec + " cannot be packed: rotate is only for analysis and restored values";
}

Count PackedTensor::bytes() const {
  const Count constants =
      (group_absmax.empty() ? 0 : 1) + (format.has_tensor_scale() && elements() > 0 ? 1 : 0);
  return codes.size() + scales.size() + sizeof(float) * (group_absmax.size() + levels.size() + constants);
}

Count PackedTensor::code_bytes() const {
  const StoredSize size = stored_size(format, elements(), columns);
  return format.is_gguf() ? size.total() : size.codes + size.padding;
}

Count PackedTensor::scale_bytes() const {
  return blocks() * math::bytes_per_scale(format.coding());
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
  if (const std::string problem = format.obstacle(columns); !problem.empty())
    throw Error(subject + ": " + problem);
  const Count groups =
      format.is_double_quantized() ? math::divide_up(blocks(), math::kBlocksPerScaleGroup) : 0;
  expect("codes", code_bytes(), codes.size());
  expect("scales", scale_bytes(), scales.size());
  expect("group scales", groups * sizeof(float), group_absmax.size() * sizeof(float));
  expect("levels", stored_size(format, elements(), columns).tables, levels.size() * sizeof(float));
}

}  // namespace quantscope
