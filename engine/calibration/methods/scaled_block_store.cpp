// Stores chosen lines and codes in a format that has an array of codes and an array of scales.
#include <algorithm>
#include <numeric>

#include "engine/calibration/methods/block_store.h"
#include "engine/formats/codebooks.h"
#include "engine/math/codes.h"
#include "engine/quantize/packing.h"
#include "engine/quantize/tight_codes.h"

namespace quantscope {
namespace {

// A scale that several rows share cannot be chosen row by row, so it is searched beforehand where it can be.
Format with_searched_scales(Format format) {
  auto& scaled = std::get<ScaledFormat>(format.storage);
  const bool is_whole =
      scaled.coding.family == math::Family::integer || scaled.coding.family == math::Family::affine;
  if (is_whole && scaled.fitting == Fitting::none) scaled.fitting = Fitting::least_error_scales;
  return format;
}

class ScaledBlockStore final : public BlockStore {
 public:
  ScaledBlockStore(const TensorView& view, const Format& format, Execution& execution)
      : blocks(format.blocks(view.size(), view.columns())), coding{format.coding()} {
    const Count columns = view.columns();
    rule.is_fixed = view.rows() > 1 && !blocks.is_boundary(columns);
    rule.block = rule.is_fixed ? std::gcd(blocks.length(), columns) : std::min(blocks.length(), columns);
    // Plain rounding gives the constants of the whole tensor, and all else is overwritten.
    packed = quantize(view, rule.is_fixed ? with_searched_scales(format) : format, execution);
    packed.format = format;
    coding.clip = FLT_MAX;
    coding.tensor_scale = packed.tensor_scale;
    coding.scale_offset = packed.scale_offset;
    coding.group_absmax = packed.group_absmax.data();
    set_levels();
  }

  std::unique_ptr<PanelStore> panel(Range rows) override;

  Blocks blocks;
  math::CodingArgs coding;
  std::vector<int> codes;  // by rank

 private:
  void set_levels() {
    using enum math::Family;
    rule.has_offset = rule.must_span_zero = coding.family == affine;
    rule.step_may_be_negative = coding.family == integer;
    if (coding.family == integer || coding.family == affine) {
      const float highest = math::largest_code(coding);
      rule.levels = {coding.family == affine ? 0 : lowest_usable_level(-1 - static_cast<int>(highest)),
                     highest};
      codes.resize(static_cast<Count>(highest - rule.levels.lowest) + 1);
      std::iota(codes.begin(), codes.end(), static_cast<int>(rule.levels.lowest));
      return;
    }
    std::vector<float> levels;
    for (const CodeLevel& each : code_levels(coding)) {
      const float level = math::decode(coding, each.code, {1, 1, 0, 0});
      if (!levels.empty() && level == levels.back()) continue;
      levels.push_back(level);
      codes.push_back(each.code);
    }
    rising_ = make_codebook(levels);
    rule.levels = {levels.front(), levels.back(), &rising_};
  }

  math::Codebook rising_{};
};

class ScaledPanelStore final : public PanelStore {
 public:
  ScaledPanelStore(ScaledBlockStore& store, Range rows) : store_(store), coding_(store.coding), rows_(rows) {}

  void snap(Count block, StoredLines& lines) const override {
    const bool is_plain =
        coding_.storage == math::ScaleStorage::f32 || coding_.storage == math::ScaleStorage::f16;
    for (Count row = 0; row < rows_.size(); ++row) {
      // Only these need the block's index, which takes a division.
      const Count index = store_.rule.is_fixed || !is_plain ? index_of(row, block) : 0;
      math::BlockScale scale{};
      if (store_.rule.is_fixed) {
        scale = math::load_scale(coding_, store_.packed.scales.data(), index);
      } else if (is_plain) {
        scale.stored = math::encode_scale(coding_, math::saturate(lines.step[row]), 0);
        scale.decode = math::decode_scale(coding_, scale.stored, 0);
        if (store_.rule.has_offset)
          scale.zero = std::rint(std::clamp(math::finite_or_zero(-lines.offset[row] / scale.decode), 0.0F,
                                            store_.rule.levels.highest));
      } else {
        const float largest = coding_.family == math::Family::codebook ? 1 : coding_.minifloat.largest;
        scale = math::block_scale(coding_, {math::saturate(lines.step[row] * largest)}, index);
      }
      lines.step[row] = scale.decode;
      lines.offset[row] = -scale.zero * scale.decode;
      lines.step_code[row] = static_cast<std::int32_t>(scale.stored);
      lines.offset_code[row] = static_cast<std::int32_t>(scale.zero);
    }
  }

  void write(std::span<const StoredLines> lines, std::span<const cpu::PerRow<std::uint8_t>> ranks) override {
    PackedTensor& packed = store_.packed;
    const Range positions{rows_.begin * packed.columns, rows_.end * packed.columns};
    std::vector<std::uint8_t> slots(math::slot_bytes(coding_, positions.size()));
    for (Count row = 0, next = 0; row < rows_.size(); ++row) {
      for (const cpu::PerRow<std::uint8_t>& column : ranks)
        math::store_code(coding_, slots.data(), next++, store_.codes[column[row]]);
      for (Count block = 0; !store_.rule.is_fixed && block < lines.size(); ++block)
        math::store_scale(coding_, packed.scales.data(), index_of(row, block),
                          static_cast<std::uint32_t>(lines[block].step_code[row]),
                          static_cast<float>(lines[block].offset_code[row]));
    }
    // A panel begins on a byte, since its rows are a multiple of eight.
    std::ranges::copy(is_packed_tightly(coding_) ? tighten(slots.data(), coding_, positions) : slots,
                      &packed.codes[positions.begin * coding_.bits / 8]);
  }

 private:
  [[nodiscard]] Count index_of(Count row, Count block) const {
    return store_.blocks.index_at((rows_.begin + row) * store_.packed.columns + block * store_.rule.block);
  }

  ScaledBlockStore& store_;
  const math::CodingArgs coding_;
  Range rows_;
};

std::unique_ptr<PanelStore> ScaledBlockStore::panel(Range rows) {
  return std::make_unique<ScaledPanelStore>(*this, rows);
}

}  // namespace

std::unique_ptr<BlockStore> scaled_block_store(const TensorView& view, const Format& format,
                                               Execution& execution) {
  return std::make_unique<ScaledBlockStore>(view, format, execution);
}

}  // namespace quantscope
