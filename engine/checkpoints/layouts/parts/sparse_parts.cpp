// Sparse tensors, which are read as dense ones. Values at the same position add up, as in PyTorch.
#include <algorithm>
#include <cstring>
#include <mutex>
#include <numeric>
#include <span>

#include "engine/checkpoints/layouts/packed_weights.h"
#include "engine/checkpoints/layouts/parts/part_decoders.h"
#include "engine/io/limits.h"

namespace quantscope {
namespace {

// Returns the position in the dense tensor of each stored value in a range.
using SparsePositions = std::function<std::vector<Count>(Range values)>;

// An array of 32-bit or 64-bit indices.
class SparseIndices {
 public:
  SparseIndices(const StoredTensor* array, std::string tensor) : tensor_(std::move(tensor)) {
    const TensorInfo& info = PackedWeight::require(array, "indices").info;
    if (info.stored_type != "i64" && info.stored_type != "i32")
      PackedWeight::give_up("its indices are of type " + info.stored_type);
    is_wide_ = info.stored_type == "i64";
    file_ = array->file;
    read_ = row_major_reader(*array);
  }

  // Throws unless every index is below `limit`.
  [[nodiscard]] std::vector<Count> read(Range range, Count limit) const {
    std::vector<Count> indices(range.size());
    std::vector<std::int32_t> narrow(is_wide_ ? 0 : range.size());
    is_wide_ ? read_(range, indices.data()) : read_(range, narrow.data());
    std::ranges::copy(narrow, indices.begin());
    if (std::ranges::any_of(indices, [limit](Count index) { return index >= limit; })) fail();
    return indices;
  }

  [[noreturn]] void fail() const {
    file_->fail("damaged: an index of the sparse tensor '" + tensor_ + "' is out of range");
  }

 private:
  std::string tensor_;
  SharedFile file_;
  RangeReader read_;
  bool is_wide_ = false;
};

[[noreturn]] void give_up_sparse() {
  PackedWeight::give_up("its indices and values do not fit its shape");
}

// The indices have a row for each sparse axis, or are a vector of positions. Any further axes are dense.
SparsePositions coordinate_positions(const TensorInfo& tensor, const TensorParts& parts,
                                     const TensorInfo& values) {
  const SparseIndices indices(parts.array("indices"), tensor.name);
  const Shape& listed = parts.array("indices")->info.shape;
  if (listed.empty() || listed.size() > 2 || (listed.size() == 2 && listed[0] > tensor.shape.size()))
    give_up_sparse();
  const Shape extents =
      listed.size() == 1
          ? Shape{tensor.elements}
          : Shape(tensor.shape.begin(), tensor.shape.begin() + static_cast<std::ptrdiff_t>(listed[0]));
  const Count entries = listed.back();
  const Count dense = tensor.elements / *element_count(extents);
  if (element_count({entries, dense}) != values.elements) give_up_sparse();
  return [=](Range wanted) {
    const Range own{wanted.begin / dense, (wanted.end - 1) / dense + 1};
    std::vector<Count> starts(own.size());
    for (Count axis = 0; axis < extents.size(); ++axis) {
      const std::vector<Count> along =
          indices.read({axis * entries + own.begin, axis * entries + own.end}, extents[axis]);
      for (Count i = 0; i < starts.size(); ++i) starts[i] = starts[i] * extents[axis] + along[i];
    }
    std::vector<Count> positions;
    positions.reserve(wanted.size());
    for (Count i = wanted.begin; i < wanted.end; ++i)
      positions.push_back(starts[i / dense - own.begin] * dense + i % dense);
    return positions;
  };
}

// A batch of matrices in a compressed layout. A line is a row of blocks, or a column of them in CSC and BSC.
// The positions are in the order of the lines, so a matrix of columns counts as its transpose.
struct CompressedMatrices {
  SparseIndices line_starts;  // for each matrix, the first entry of each line, and the number of entries
  SparseIndices indices;      // the block's place within its line
  bool is_by_column = false;
  Count entries = 0;  // in each matrix
  Count lines = 0;
  Count places = 0;        // for blocks in a line
  Count block_across = 1;  // a block's extent across lines
  Count block_along = 1;
  Count dense = 1;  // the values at one row and column

  // Returns the last line that starts at or before the entry.
  [[nodiscard]] Count line_of(Count matrix, Count entry) const {
    Range candidates{0, lines};
    while (candidates.size() > 1) {
      const Count middle = std::midpoint(candidates.begin, candidates.end);
      (start_of(matrix, middle) <= entry ? candidates.begin : candidates.end) = middle;
    }
    return candidates.begin;
  }

  [[nodiscard]] Count start_of(Count matrix, Count line) const {
    const Count at = matrix * (lines + 1) + line;
    return line_starts.read({at, at + 1}, entries + 1)[0];
  }

  [[nodiscard]] std::vector<Count> lines_of(Range own) const {
    constexpr Count kLinesAtOnce = 256;
    std::vector<Count> found;
    while (!own.empty()) {
      const Count matrix = own.begin / entries;
      const Count first = line_of(matrix, own.begin % entries);
      const Count at = matrix * (lines + 1) + first + 1;
      const std::vector<Count> ends =
          line_starts.read({at, at + std::min(kLinesAtOnce, lines - first)}, entries + 1);
      if (ends[0] <= own.begin % entries) line_starts.fail();
      for (Count i = 0; i < ends.size(); ++i) {
        for (; !own.empty() && own.begin < matrix * entries + ends[i]; ++own.begin)
          found.push_back(matrix * lines + first + i);
      }
    }
    return found;
  }

  std::vector<Count> operator()(Range wanted) const {
    const Count block = block_across * block_along * dense;
    const Range own{wanted.begin / block, (wanted.end - 1) / block + 1};
    const std::vector<Count> line = lines_of(own);
    const std::vector<Count> place = indices.read(own, places);
    std::vector<Count> positions;
    positions.reserve(wanted.size());
    for (Count i = wanted.begin; i < wanted.end; ++i) {
      const Count entry = i / block - own.begin;
      const Count cell = i % block / dense;  // A block is stored by rows in every layout.
      const Count across =
          line[entry] * block_across + (is_by_column ? cell % block_across : cell / block_along);
      const Count along =
          place[entry] * block_along + (is_by_column ? cell / block_across : cell % block_along);
      positions.push_back((across * places * block_along + along) * dense + i % dense);
    }
    return positions;
  }
};

SparsePositions compressed_positions(TensorInfo& tensor, const TensorParts& parts, const TensorInfo& values) {
  CompressedMatrices matrices{{parts.array("compressed_indices"), tensor.name},
                              {parts.array("indices"), tensor.name},
                              parts.type.ends_with('c')};
  const TensorInfo& indices = parts.array("indices")->info;
  const std::size_t row_axis = indices.shape.size() - 1;  // The axes before it are those of the batch.
  const bool has_blocks = parts.type.starts_with("sparse_b");
  if (indices.shape.empty() || row_axis + 2 > tensor.shape.size() ||
      (has_blocks && row_axis + 3 > values.shape.size()))
    give_up_sparse();
  const std::size_t across = matrices.is_by_column ? 1 : 0;
  if (has_blocks) {
    matrices.block_across = values.shape[row_axis + 1 + across];
    matrices.block_along = values.shape[row_axis + 2 - across];
  }
  matrices.entries = indices.shape.back();
  matrices.lines = tensor.shape[row_axis + across] / matrices.block_across;
  matrices.places = tensor.shape[row_axis + 1 - across] / matrices.block_along;
  for (std::size_t axis = row_axis + 2; axis < tensor.shape.size(); ++axis)
    matrices.dense *= tensor.shape[axis];
  const Count batch = indices.elements / matrices.entries;
  if (element_count({batch, matrices.lines, matrices.places, matrices.block_across, matrices.block_along,
                     matrices.dense}) != tensor.elements ||
      element_count({indices.elements, matrices.block_across, matrices.block_along, matrices.dense}) !=
          values.elements ||
      parts.array("compressed_indices")->info.elements != batch * (matrices.lines + 1))
    give_up_sparse();
  if (matrices.is_by_column) {
    Shape transposed = tensor.shape;
    std::swap(transposed[row_axis], transposed[row_axis + 1]);
    Shape strides = row_major_strides(transposed);
    std::swap(strides[row_axis], strides[row_axis + 1]);
    set_strides(tensor, std::move(strides));
  }
  return matrices;
}

// The first read notes which positions each run of stored values reaches. Later reads visit only the runs
// that matter, which are few if the values are in order.
class SparseReader {
 public:
  SparseReader(SparsePositions positions, RangeReader values, Count count)
      : positions_(std::move(positions)), values_(std::move(values)), count_(count) {}

  void read(Range wanted, float* out) {
    survey();
    std::fill_n(out, wanted.size(), 0.0F);
    std::vector<float> values(kRun);
    for (Count run = std::ranges::upper_bound(reach_, wanted.begin, {}, &Range::end) - reach_.begin();
         run < reach_.size() && reach_[run].begin < wanted.end; ++run) {
      const std::vector<Count> positions = positions_(range_of(run));
      values_(range_of(run), values.data());
      for (Count i = 0; i < positions.size(); ++i) {
        if (positions[i] - wanted.begin < wanted.size()) out[positions[i] - wanted.begin] += values[i];
      }
    }
  }

 private:
  static constexpr Count kRun = 1024;

  [[nodiscard]] Range range_of(Count run) const { return {run * kRun, std::min(count_, (run + 1) * kRun)}; }

  void survey() {
    const std::scoped_lock lock(mutex_);
    if (!reach_.empty()) return;
    std::vector<Range> reach;
    for (Count run = 0; run * kRun < count_; ++run) {
      const auto [least, most] = std::ranges::minmax(positions_(range_of(run)));
      reach.push_back({least, std::max(most + 1, run > 0 ? reach.back().end : 0)});
    }
    for (Count run = reach.size() - 1; run-- > 0;)
      reach[run].begin = std::min(reach[run].begin, reach[run + 1].begin);
    reach_ = std::move(reach);
  }

  SparsePositions positions_;
  RangeReader values_;
  Count count_;
  std::mutex mutex_;
  // For each run, the least position of it and all later runs, and the end of it and all earlier runs.
  std::vector<Range> reach_;
};

}  // namespace

RangeReader decode_sparse_parts(TensorInfo& tensor, const TensorParts& parts) {
  const StoredTensor* values = parts.array("values");
  if (!parts.type.starts_with(kSparseParts) || values == nullptr) return {};
  const TensorInfo& stored = values->info;
  if (stored.content == TensorInfo::Content::not_floats) {
    tensor.content = stored.content;
    tensor.remark.clear();
    return {};
  }
  if (tensor.elements > limits::kInflatedBytes / sizeof(float))
    PackedWeight::give_up("it would be larger than the limit of " + std::to_string(limits::kInflatedBytes) +
                          " bytes");
  if (stored.elements == 0) return constant_reader(0);
  // The first read visits every stored value, so their number must not be made up by repeating a storage.
  if (std::ranges::count(stored.strides, 0) > 0 || stored.elements > limits::kInflatedBytes / sizeof(Count))
    PackedWeight::give_up("its values are an expanded view");
  RangeReader read = float_reader(PackedWeight::require(values, "values"));
  const auto reader =
      std::make_shared<SparseReader>(parts.type == "sparse_coo" ? coordinate_positions(tensor, parts, stored)
                                                                : compressed_positions(tensor, parts, stored),
                                     std::move(read), stored.elements);
  return [reader](Range wanted, void* out) { reader->read(wanted, static_cast<float*>(out)); };
}

}  // namespace quantscope
