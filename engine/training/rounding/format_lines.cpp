#include "engine/training/rounding/format_lines.h"

#include <algorithm>
#include <cmath>

#include "engine/formats/gguf_types.h"
#include "engine/math/codes.h"

namespace quantscope {
namespace {

template <unsigned kSlotBits>
void read_slots(const RoundTrip& trip, const math::Coding& coding, const Grid& grid,
                std::vector<float>& levels) {
  for (Count i = 0; i < levels.size(); ++i)
    levels[i] = grid.level_of(math::load_code<kSlotBits>(coding, trip.codes.data(), i));
}

}  // namespace

void FormatLines::read_levels(const RoundTrip& trip, const Quantizer& quantizer, const Grid& grid) {
  const math::Coding& coding = quantizer.coding;
  levels.resize(trip.restored.size());
  if (coding.gguf != nullptr) {
    std::vector<std::int8_t> codes(levels.size());
    coding.gguf->codes(trip.codes.data(), levels.size() / coding.gguf->block_values, codes.data());
    std::ranges::transform(codes, levels.begin(), [&](std::int8_t code) { return grid.level_of(code); });
    return;
  }
  const unsigned slot = math::slot_bits(coding);
  (slot == 4 ? read_slots<4> : slot == 8 ? read_slots<8> : read_slots<16>)(trip, coding, grid, levels);
}

void FormatLines::fit(const RoundTrip& trip, const Quantizer& quantizer) {
  const math::Coding& coding = quantizer.coding;
  const Blocks blocks = coding.gguf != nullptr ? Blocks(coding.gguf->sub_block_values) : quantizer.blocks;
  const bool has_offset =
      coding.gguf != nullptr ? coding.gguf->has_offsets : coding.family == math::Family::affine;
  steps.resize(levels.size());
  offsets.resize(levels.size());
  for (Count first = 0, block = blocks.index_at(trip.first), end = 0; first < levels.size(); first = end) {
    end = std::min<Count>(blocks.begin_of(++block) - trip.first, levels.size());
    const auto [lowest, highest] = std::minmax_element(levels.data() + first, levels.data() + end);
    const auto restored = [&](const float* level) {
      return trip.restored[static_cast<Count>(level - levels.data())];
    };
    const float* furthest = -*lowest > *highest ? lowest : highest;
    float step = has_offset ? (restored(highest) - restored(lowest)) / (*highest - *lowest)
                            : restored(furthest) / *furthest;
    if (coding.gguf == nullptr && coding.storage == math::ScaleStorage::none) step = 1;
    // All values of the block were restored alike, so the step only has to keep them near their levels.
    if (!std::isnormal(step)) {
      step = kStepFloor;
      for (Count i = first; i < end; ++i)
        step = std::max(step, 2 * std::abs(trip.original[i] - trip.restored[i]));
    }
    std::fill(steps.data() + first, steps.data() + end, step);
    std::fill(offsets.data() + first, offsets.data() + end,
              has_offset ? restored(lowest) - step * *lowest : 0);
  }
}

}  // namespace quantscope
