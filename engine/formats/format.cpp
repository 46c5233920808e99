#include "engine/formats/format.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/formats/gguf_types.h"
#include "engine/math/codes.h"

namespace quantscope {

math::Coding Format::coding() const {
  if (!is_gguf()) return scaled()->coding;
  const GgufType* type = std::get<const GgufType*>(storage);
  return {.family = math::Family::gguf,
          .storage = math::ScaleStorage::none,
          .bits = type->code_bits,
          .gguf = type};
}

BlockRule Format::block_rule() const {
  if (!is_gguf()) return scaled()->block;
  return {BlockRule::Kind::whole, std::get<const GgufType*>(storage)->block_values};
}

Count Format::block_length(Count elements, Count columns) const {
  using enum BlockRule::Kind;
  const BlockRule block = block_rule();
  const Count most = block.kind == tensor || block.kind == fixed ? elements : columns;
  return std::max<Count>(block.size > 0 ? std::min(block.size, most) : most, 1);
}

Blocks Format::blocks(Count elements, Count columns) const {
  return {block_length(elements, columns), block_kind() == BlockRule::Kind::group ? columns : 0};
}

std::string Format::obstacle(Count columns) const {
  if (columns % rotation != 0)
    return fmt::format("rows of {} do not divide into rotations of {}", columns, rotation);
  const BlockRule block = block_rule();
  if (block.kind != BlockRule::Kind::whole || columns % block.size == 0) return {};
  return fmt::format("rows of {} do not divide into blocks of {}", columns, block.size);
}

bool Format::searches() const {
  if (is_gguf()) return std::get<const GgufType*>(storage)->searches;
  return fitting() == Fitting::least_error_scales || has_fitted_levels();
}

Count kernel_code_bytes(const math::Coding& coding, Count count) {
  return coding.gguf != nullptr ? math::divide_up(count, coding.gguf->block_values) * coding.gguf->block_bytes
                                : math::slot_bytes(coding, count);
}

StoredSize stored_size(const Format& format, Count elements, Count columns) {
  const math::Coding coding = format.coding();
  const auto bytes_of_codes = [&](Count count) { return math::divide_up(count * coding.bits, 8); };
  StoredSize size{.codes = bytes_of_codes(elements)};
  if (elements == 0) return size;
  const Count blocks = format.blocks(elements, columns).begun_before(elements);
  size.scales = coding.gguf != nullptr ? kernel_code_bytes(coding, elements) - size.codes
                                       : blocks * math::bytes_per_scale(coding);
  if (format.is_double_quantized())
    size.scales += sizeof(float) * (math::divide_up(blocks, math::kBlocksPerScaleGroup) + 1);
  if (format.has_tensor_scale()) size.scales += sizeof(float);
  if (format.has_fitted_levels()) size.tables = sizeof coding.codebook.levels;
  if (format.pads_last_block()) size.padding = bytes_of_codes(blocks * format.block_rule().size) - size.codes;
  return size;
}

std::vector<CodeLevel> code_levels(const math::Coding& coding) {
  using enum math::Family;
  if (coding.bits > 8) return {};
  const int all = 1 << coding.bits;
  const int first = coding.family == gguf      ? coding.gguf->lowest_code
                    : coding.family == integer ? 1 - all / 2
                                               : 0;
  const int count = coding.family == codebook  ? coding.codebook.size
                    : coding.family == integer ? all - 1
                                               : all;
  std::vector<CodeLevel> levels;
  float largest = 0;
  for (int code = first; code < first + count; ++code) {
    const float level =
        coding.family == gguf ? coding.gguf->level(code) : math::decode(coding, code, {1, 1, 0, 0});
    if (coding.family == minifloat && math::encode(coding, level, {1, 1, 0, 0}) != code) continue;
    levels.push_back({code, level});
    largest = std::max(largest, std::abs(level));
  }
  for (CodeLevel& each : levels) each.level /= coding.family == codebook ? 1 : largest;
  std::ranges::sort(levels, {}, [](const CodeLevel& each) { return std::pair(each.level, each.code); });
  return levels;
}

}  // namespace quantscope
