#include "engine/backends/chunking.h"

#include <algorithm>
#include <bit>

namespace quantscope {
namespace {

constexpr Count kMostRows = Count{1} << 14U;  // each row's sums are kept until the chunk is merged
// A strided chunk takes a read per column, so it needs many rows to make those reads large.
constexpr Count kLeastStridedRows = 512;
constexpr Count kMostStridedRows = 1024;
constexpr Count kLongestStrided = Count{1} << 22U;

Count chunk_length(const TensorView& view, Count preferred) {
  const Count row = std::bit_ceil(std::min(view.columns(), Count{1} << 32U));
  if (view.is_strided() && view.size() > 0) {
    // Whole rows, since a part of one takes as many reads again.
    // Bands of equal height leave no sliver, and one that has all rows is read without gaps.
    const Count columns = std::min(view.columns(), kLongestStrided);
    const Count even = math::divide_up(view.rows(), math::divide_up(view.rows(), kMostStridedRows));
    const Count band =
        columns * (even >= kLeastStridedRows && columns * even <= kLongestStrided ? even : kLeastStridedRows);
    preferred = band <= kLongestStrided ? math::divide_up(preferred, band) * band
                                        : std::max(preferred, kLongestStrided);
  }
  return std::min(preferred, row * kMostRows);
}

}  // namespace

Chunking::Chunking(const TensorView& view, const Backend& backend)
    : Chunking(view.size(), chunk_length(view, backend.chunk_values())) {}

Range Chunking::range(Count chunk) const {
  return {chunk * length_, std::min((chunk + 1) * length_, total_)};
}

Range Chunking::range(Count chunk, const Blocks& blocks) const {
  const Range plain = range(chunk);
  if (is_long(blocks)) return plain;
  const auto snap = [&](Count position) {
    return std::min(blocks.begin_of(blocks.begun_before(position)), total_);
  };
  return {snap(plain.begin), snap(plain.end)};
}

std::vector<Run> Chunking::runs(Count chunk, const Blocks& blocks) const {
  return runs_of(range(chunk, blocks), blocks, is_long(blocks));
}

std::vector<Run> Chunking::runs(Count chunk, const Blocks& blocks, const Backend& backend) const {
  return runs_on(backend, range(chunk, blocks), blocks, is_long(blocks));
}

std::vector<Run> runs_on(const Backend& backend, Range positions, const Blocks& blocks, bool are_long) {
  if (backend.shares_host_memory() || are_long || positions.empty())
    return runs_of(positions, blocks, are_long);
  return {{positions, blocks.index_at(positions.begin)}};
}

std::vector<Run> runs_of(Range positions, const Blocks& blocks, bool are_long) {
  std::vector<Run> runs;
  for (Range rest = positions; !rest.empty(); rest.begin = runs.back().positions.end) {
    const Count first_block = blocks.index_at(rest.begin);
    const Count end = are_long ? blocks.begin_of(first_block + 1) : blocks.regular_until(rest.begin);
    runs.push_back({{rest.begin, std::min(end, rest.end)}, first_block});
  }
  return runs;
}

Range Chunking::window(Count chunk, const std::vector<Blocks>& all) const {
  Range window = range(chunk);
  for (const Blocks& blocks : all) window.end = std::max(window.end, range(chunk, blocks).end);
  return window;
}

}  // namespace quantscope
