#include "engine/formats/format.h"

#include <algorithm>

#include "engine/math/block_scale.h"

namespace quantscope {

Count Format::block_length(Count elements, Count columns) const {
  Count length = elements;
  if (block.kind == BlockRule::Kind::row) length = columns;
  if (block.kind == BlockRule::Kind::fixed) length = std::min(block.size, elements);
  return std::max<Count>(length, 1);
}

StoredSize stored_size(const Format& format, Count elements, Count columns) {
  StoredSize size;
  size.blocks = math::divide_up(elements, format.block_length(elements, columns));
  const Count coded = format.pads_last_block ? size.blocks * format.block.size : elements;
  size.code_bytes = math::code_bytes(format.coding.family, coded);
  size.scale_bytes = size.blocks * math::bytes_per_scale(format.coding.storage);
  if (format.is_double_quantized())
    size.scale_groups = math::divide_up(size.blocks, math::kBlocksPerScaleGroup);
  return size;
}

std::vector<CodeLevel> code_levels(const Format& format) {
  std::vector<CodeLevel> levels;
  if (format.coding.family == math::Family::integer) {
    const auto limit = static_cast<int>(math::kInt8Limit);
    for (int code = -limit; code <= limit; ++code)
      levels.push_back({code, static_cast<float>(code) / math::kInt8Limit});
  } else {
    for (int code = 0; code < math::kCodebookSize; ++code) {
      levels.push_back({code, format.coding.codebook.levels[code]});
    }
  }
  return levels;
}

}  // namespace quantscope
