// How a format stores the lines and the codes that a calibrated method has chosen. A line is the step and the
// offset with which one block of a row is restored.
#pragma once

#include <memory>
#include <span>

#include "engine/backends/cpu/panel_kernel.h"
#include "engine/backends/execution.h"
#include "engine/formats/packed_tensor.h"

namespace quantscope {

// Lines with the numbers that the format stores for them.
struct StoredLines : cpu::PanelLines {
  cpu::PerRow<std::int32_t> step_code;
  cpu::PerRow<std::int32_t> offset_code;
};

// What a search for lines needs to know of a format.
struct LineRule {
  Count block = 0;  // the columns that share a line. A row's last block may be shorter
  cpu::PanelLevels levels;
  bool has_offset = false;
  bool must_span_zero = false;  // whether the lowest level cannot be restored above zero
  bool step_may_be_negative = false;
  bool is_fixed = false;   // whether blocks reach across rows, so that their scales were set beforehand
  bool has_units = false;  // whether steps are multiples of a unit that several blocks share
};

// Stores one panel of rows. Blocks are counted along a row.
class PanelStore {
 public:
  virtual ~PanelStore() = default;
  // Where the rule has units, this must first be given the lines that each block would like.
  virtual void choose_units(std::span<const StoredLines> /*wanted*/) {}
  // Moves each line to one that the block can store.
  virtual void snap(Count block, StoredLines& lines) const = 0;
  // `ranks` has the place among the rising levels of each column's code.
  virtual void write(std::span<const StoredLines> lines,
                     std::span<const cpu::PerRow<std::uint8_t>> ranks) = 0;
};

// Fills one packed tensor. Several threads may each use a panel at once.
class BlockStore {
 public:
  virtual ~BlockStore() = default;
  // At most kPanelRows rows, which begin at a multiple of that.
  [[nodiscard]] virtual std::unique_ptr<PanelStore> panel(Range rows) = 0;

  LineRule rule;
  PackedTensor packed;
};

// For a GGUF type, and for any other format. It must be able to hold the view's rows.
std::unique_ptr<BlockStore> gguf_block_store(const TensorView& view, const Format& format);
std::unique_ptr<BlockStore> scaled_block_store(const TensorView& view, const Format& format,
                                               Execution& execution);

// Returns the lowest whole level that a method uses. Some kernels negate a byte, which -128 does not survive.
inline float lowest_usable_level(int lowest) {
  return static_cast<float>(std::max(lowest, -127));
}

}  // namespace quantscope
