#include "engine/compute/chunking.h"

#include <algorithm>
#include <bit>

namespace quantscope {
namespace {

constexpr Count kMostRows = Count{1} << 14U;  // each row's sums are kept until the chunk is merged
// A strided chunk takes a read per column, so it needs many rows to make those reads large.
constexpr Count kStridedRows = 512;
constexpr Count kLongestStrided = Count{1} << 22U;

Count chunk_length(const TensorView& view, Count preferred) {
  const Count row = std::bit_ceil(std::min(view.columns(), Count{1} << 32U));
  if (view.is_strided()) preferred = std::max(preferred, std::min(row * kStridedRows, kLongestStrided));
  return std::min(preferred, row * kMostRows);
}

}  // namespace

Chunking::Chunking(const TensorView& view, const Backend& backend)
    : Chunking(view.size(), chunk_length(view, backend.chunk_values())) {}

Range Chunking::range(Count chunk) const {
  return {chunk * length_, std::min((chunk + 1) * length_, total_)};
}

Range Chunking::range(Count chunk, Count block) const {
  const Range plain = range(chunk);
  if (is_long(block)) return plain;
  const auto snap = [&](Count position) {
    return std::min(math::divide_up(position, block) * block, total_);
  };
  return {snap(plain.begin), snap(plain.end)};
}

std::vector<Run> Chunking::runs(Count chunk, Count block) const {
  std::vector<Run> runs;
  for (Range rest = range(chunk, block); !rest.empty(); rest.begin = runs.back().positions.end) {
    const Count first_block = rest.begin / block;
    const Count end = is_long(block) ? std::min(rest.end, (first_block + 1) * block) : rest.end;
    runs.push_back({{rest.begin, end}, first_block});
  }
  return runs;
}

Range Chunking::window(Count chunk, const std::vector<Count>& blocks) const {
  Range window = range(chunk);
  for (const Count block : blocks) window.end = std::max(window.end, range(chunk, block).end);
  return window;
}

}  // namespace quantscope
