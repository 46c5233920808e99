#include "engine/checkpoints/layouts/scaled_codes.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <span>
#include <vector>

#include "engine/backends/cpu/vector_kernels.h"
#include "engine/math/coding.h"

namespace quantscope {
namespace {

// The part of one row of the weight that a read covers.
struct RowPiece {
  Range columns;
  Count first_block;  // the index of the row's first block among all blocks
};

std::vector<RowPiece> row_pieces(const BlockScaling& scaling, Range values) {
  const Count width = scaling.shape.back();
  std::vector<RowPiece> pieces;
  while (!values.empty()) {
    Count first_block = 0;
    Count stride = math::divide_up(width, scaling.block.back());
    for (Count axis = scaling.shape.size() - 1, rest = values.begin / width; axis-- > 0;) {
      first_block += rest % scaling.shape[axis] / scaling.block[axis] * stride;
      stride *= math::divide_up(scaling.shape[axis], scaling.block[axis]);
      rest /= scaling.shape[axis];
    }
    const Count column = values.begin % width;
    pieces.push_back({{column, std::min(width, column + values.size())}, first_block});
    values.begin += pieces.back().columns.size();
  }
  return pieces;
}

std::vector<float> floats_in(const RangeReader& read, Range range) {
  std::vector<float> values(read ? range.size() : 0);
  if (read) read(range, values.data());
  return values;
}

struct ScaledCodes {
  RangeReader levels;
  BlockScaling scaling;
};

// Returns nothing if the columns are in their usual order, which is faster to decode.
std::vector<std::int32_t> read_shuffled_blocks(const BlockScaling& scaling) {
  const std::vector<float> stored = floats_in(scaling.block_of_column, {0, scaling.shape.back()});
  const Count length = scaling.block.back();
  const auto blocks = static_cast<float>(math::divide_up(scaling.shape.back(), length));
  // compressed-tensors fills the array with −1 when the order is unchanged.
  if (std::ranges::all_of(stored, [](float block) { return block == -1; })) return {};
  std::vector<std::int32_t> found(stored.size());
  bool is_usual = true;
  for (Count i = 0; i < stored.size(); ++i) {
    if (std::isnan(stored[i]) || stored[i] < 0 || stored[i] >= blocks)
      scaling.file->fail("damaged: a g_idx tensor names a group that has no scale");
    found[i] = static_cast<std::int32_t>(stored[i]);
    is_usual = is_usual && i - found[i] * length < length;
  }
  return is_usual ? std::vector<std::int32_t>() : found;
}

// A model may have tens of thousands of these arrays, so each thread remembers only the last.
std::span<const std::int32_t> shuffled_blocks(const std::shared_ptr<const ScaledCodes>& codes) {
  if (!codes->scaling.block_of_column) return {};
  thread_local std::weak_ptr<const ScaledCodes> owner;
  thread_local std::vector<std::int32_t> blocks;
  if (owner.lock() != codes) {
    blocks = read_shuffled_blocks(codes->scaling);
    owner = codes;
  }
  return blocks;
}

void apply_scaling(const BlockScaling& scaling, std::span<const std::int32_t> shuffled, Range values,
                   float* out) {
  const std::vector<RowPiece> pieces = row_pieces(scaling, values);
  const Count length = scaling.block.back();

  Range blocks{kMaxElements, 0};
  for (const RowPiece& piece : pieces) {
    const Range spanned = shuffled.empty() ? piece.columns : Range{0, scaling.shape.back()};
    blocks = {std::min(blocks.begin, piece.first_block + spanned.begin / length),
              std::max(blocks.end, piece.first_block + math::divide_up(spanned.end, length))};
  }
  std::vector<float> scales = floats_in(scaling.scales, blocks);
  std::vector<float> zeros = floats_in(scaling.zero_points, blocks);
  const std::vector<float> offsets = floats_in(scaling.offsets, blocks);
  if (!shuffled.empty()) {
    scales.resize(blocks.size() + cpu::ShuffledLevels::kPadding);
    zeros.resize(scales.size());
  }

  for (const auto& [own, first_block] : pieces) {
    if (!shuffled.empty()) {
      const Count first = first_block - blocks.begin;
      cpu::widest_kernels().scale_shuffled_levels({out, own.size(), &shuffled[own.begin],
                                                   math::divide_up(scaling.shape.back(), length),
                                                   &scales[first], &zeros[first]});
    } else {
      const Count block = first_block + own.begin / length - blocks.begin;
      const auto from_block = [&](const std::vector<float>& all) {
        return all.empty() ? nullptr : &all[block];
      };
      cpu::widest_kernels().scale_levels({out, own.size(), length, length - own.begin % length,
                                          &scales[block], from_block(zeros), from_block(offsets)});
    }
    out += own.size();
  }
}

}  // namespace

RangeReader scaled_reader(RangeReader levels, BlockScaling scaling) {
  // Rows that are made of whole blocks are joined, so that short rows cost nothing extra.
  while (scaling.shape.size() > 1 && !scaling.block_of_column && scaling.block.end()[-2] == 1 &&
         scaling.shape.back() % scaling.block.back() == 0) {
    scaling.shape.end()[-2] *= scaling.shape.back();
    scaling.shape.pop_back();
    scaling.block.erase(scaling.block.end() - 2);
  }
  // Copies of the reader, such as those of a stack's slices, share its parts.
  const auto parts = std::make_shared<const ScaledCodes>(ScaledCodes{std::move(levels), std::move(scaling)});
  return [parts](Range values, void* out) {
    // A piece has few enough values to stay in the cache between the two passes.
    constexpr Count kPiece = Count{1} << 17U;
    for (Count first = values.begin; first < values.end; first += kPiece) {
      const Range piece{first, std::min(first + kPiece, values.end)};
      float* own = static_cast<float*>(out) + (first - values.begin);
      parts->levels(piece, own);
      apply_scaling(parts->scaling, shuffled_blocks(parts), piece, own);
    }
  };
}

}  // namespace quantscope
