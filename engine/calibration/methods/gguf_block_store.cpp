// Stores chosen lines and codes as the blocks of a GGUF type.
#include <algorithm>

#include "engine/calibration/methods/block_store.h"
#include "engine/formats/codebooks.h"
#include "engine/formats/gguf/block.h"
#include "engine/formats/gguf_types.h"

namespace quantscope {
namespace {

using cpu::kPanelRows;

class GgufPanelStore final : public PanelStore {
 public:
  GgufPanelStore(const GgufType& type, int first_code, Range rows, PackedTensor& packed)
      : type_(type),
        per_block_(type.block_values / type.sub_block_values),
        first_code_(first_code),
        rows_(rows),
        packed_(packed) {}

  void choose_units(std::span<const StoredLines> wanted) override {
    // The errors that are passed on make later values larger, so the widest line gets room to grow.
    constexpr float kRoom = 1.1F;
    units_.assign(wanted.size() / per_block_, {});
    const auto unit_for = [&](float largest) {
      // A subnormal unit must not round down by much.
      return math::to_float(
          gguf::to_half(largest * kRoom / static_cast<float>(type_.highest_multiple) + 0x1p-25F));
    };
    for (Count i = 0; i < wanted.size(); ++i) {
      cpu::PanelLines& units = units_[i / per_block_];
      for (Count row = 0; row < kPanelRows; ++row) {
        units.step[row] = std::max(units.step[row], unit_for(std::abs(wanted[i].step[row])));
        units.offset[row] = std::max(units.offset[row], unit_for(std::max(-wanted[i].offset[row], 0.0F)));
      }
    }
  }

  void snap(Count block, StoredLines& lines) const override {
    if (units_.empty()) {
      snap_to_halves(lines.step, lines.step_code);
      if (type_.has_offsets) snap_to_halves(lines.offset, lines.offset_code);
      return;
    }
    snap_to_multiples(lines.step, lines.step_code, units_[block / per_block_].step, 1);
    if (type_.has_offsets)
      snap_to_multiples(lines.offset, lines.offset_code, units_[block / per_block_].offset, -1);
  }

  void write(std::span<const StoredLines> lines, std::span<const cpu::PerRow<std::uint8_t>> ranks) override {
    const Count blocks = lines.size() / per_block_;
    std::vector<std::uint8_t> codes(type_.block_values);
    for (Count block = 0; block < blocks; ++block) {
      for (Count row = 0; row < rows_.size(); ++row) {
        for (Count i = 0; i < codes.size(); ++i)
          codes[i] = static_cast<std::uint8_t>(ranks[block * codes.size() + i][row] + first_code_);
        type_.assemble(scales_of(lines, block, row), codes.data(),
                       &packed_.codes[((rows_.begin + row) * blocks + block) * type_.block_bytes]);
      }
    }
  }

 private:
  static void snap_to_halves(cpu::PanelFloats& numbers, cpu::PerRow<std::int32_t>& codes) {
    for (Count row = 0; row < kPanelRows; ++row) {
      const math::Half half = gguf::to_half(numbers[row]);
      codes[row] = half.bits;
      numbers[row] = math::to_float(half);
    }
  }

  void snap_to_multiples(cpu::PanelFloats& numbers, cpu::PerRow<std::int32_t>& codes,
                         const cpu::PanelFloats& units, float sign) const {
    const int lowest = type_.lowest_multiple;
    const int highest = type_.highest_multiple;
    for (Count row = 0; row < kPanelRows; ++row) {
      codes[row] =
          gguf::nearest_between(math::finite_or_zero(sign * numbers[row] / units[row]), lowest, highest);
      numbers[row] = sign * units[row] * static_cast<float>(codes[row]);
    }
  }

  [[nodiscard]] GgufScales scales_of(std::span<const StoredLines> lines, Count block, Count row) const {
    if (units_.empty())
      return {{static_cast<std::uint16_t>(lines[block].step_code[row])},
              {static_cast<std::uint16_t>(lines[block].offset_code[row])}};
    GgufScales scales{gguf::to_half(units_[block].step[row]), gguf::to_half(units_[block].offset[row])};
    for (Count i = 0; i < per_block_; ++i) {
      scales.multiples[i] = lines[block * per_block_ + i].step_code[row];
      scales.offset_multiples[i] = lines[block * per_block_ + i].offset_code[row];
    }
    return scales;
  }

  const GgufType& type_;
  Count per_block_;  // sub-blocks
  int first_code_;   // that of the lowest level that is used
  Range rows_;
  PackedTensor& packed_;
  std::vector<cpu::PanelLines> units_;  // for each of the type's blocks; empty if it has no multiples
};

class GgufBlockStore final : public BlockStore {
 public:
  GgufBlockStore(const TensorView& view, const Format& format) : type_(*format.coding().gguf) {
    packed = {format, view.rows(), view.columns()};
    packed.codes.resize(packed.code_bytes());
    const int highest = type_.lowest_code + (1 << type_.code_bits) - 1;
    rule = {.block = type_.sub_block_values,
            .levels = {lowest_usable_level(type_.lowest_code), type_.level(highest)},
            .has_offset = type_.has_offsets,
            .must_span_zero = type_.highest_multiple > 0,
            .step_may_be_negative = !type_.has_offsets,
            .has_units = type_.highest_multiple > 0};
    first_code_ = static_cast<int>(rule.levels.lowest) - type_.lowest_code;
    if (type_.level(0) == 0) return;
    std::vector<float> levels(highest + 1);
    for (int code = 0; code <= highest; ++code) levels[code] = type_.level(code);
    codebook_ = make_codebook(levels);
    rule.levels = {levels.front(), levels.back(), &codebook_};
  }

  std::unique_ptr<PanelStore> panel(Range rows) override {
    return std::make_unique<GgufPanelStore>(type_, first_code_, rows, packed);
  }

 private:
  const GgufType& type_;
  int first_code_ = 0;
  math::Codebook codebook_{};
};

}  // namespace

std::unique_ptr<BlockStore> gguf_block_store(const TensorView& view, const Format& format) {
  return std::make_unique<GgufBlockStore>(view, format);
}

}  // namespace quantscope
