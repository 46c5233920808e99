#include "engine/io/torch/chunked_reader.h"

#include <algorithm>
#include <cstring>

namespace quantscope {
namespace {

// Converts between positions in a tensor and positions in one of its chunks. Both are in row-major order, so
// a range of the tensor meets a chunk in one range of the chunk.
class ChunkPlacement {
 public:
  ChunkPlacement(const Shape& shape, const TensorChunk& chunk) : shape_(shape), chunk_(chunk) {}

  // Returns the number of the chunk's values that lie before this position of the tensor.
  [[nodiscard]] Count values_before(Count position) const {
    Count before = 0;
    Count step = 1;
    for (std::size_t axis = shape_.size(); axis-- > 0; position /= shape_[axis]) {
      const Count index = position % shape_[axis];
      const Count first = chunk_.offsets[axis];
      const Count end = first + chunk_.sizes[axis];
      before = (std::clamp(index, first, end) - first) * step + (index >= first && index < end ? before : 0);
      step *= chunk_.sizes[axis];
    }
    return position > 0 ? step : before;
  }

  [[nodiscard]] Count position_of(Count own) const {
    Count position = 0;
    Count step = 1;
    for (std::size_t axis = shape_.size(); axis-- > 0; step *= shape_[axis]) {
      position += (chunk_.offsets[axis] + own % chunk_.sizes[axis]) * step;
      own /= chunk_.sizes[axis];
    }
    return position;
  }

  // Returns the length of the runs in which the chunk's values are neighbours in the tensor too.
  [[nodiscard]] Count run() const {
    Count length = 1;
    for (std::size_t axis = shape_.size(); axis-- > 0;) {
      length *= chunk_.sizes[axis];
      if (chunk_.sizes[axis] != shape_[axis]) break;
    }
    return length;
  }

 private:
  const Shape& shape_;
  const TensorChunk& chunk_;
};

// `out` stands for the range `values` of the tensor. Returns the number of values that the chunk has in it.
Count copy_from_chunk(const Shape& shape, const TensorChunk& chunk, Range values, Count size, char* out) {
  const ChunkPlacement placement(shape, chunk);
  const Range own{placement.values_before(values.begin), placement.values_before(values.end)};
  if (own.empty()) return 0;
  const auto place_of = [&](Count i) { return out + (placement.position_of(i) - values.begin) * size; };
  const Count run = placement.run();
  if (own.begin % run + own.size() <= run) {
    chunk.read(own, place_of(own.begin));
    return own.size();
  }
  std::vector<char> stored(own.size() * size);
  chunk.read(own, stored.data());
  for (Count i = own.begin; i < own.end;) {
    const Count count = std::min(run - i % run, own.end - i);
    std::memcpy(place_of(i), &stored[(i - own.begin) * size], count * size);
    i += count;
  }
  return own.size();
}

}  // namespace

RangeReader chunked_reader(const TensorInfo& tensor, Count value_size, std::vector<TensorChunk> chunks,
                           SharedFile file) {
  return
      [shape = tensor.shape, name = tensor.name, value_size, file = std::move(file),
       all = std::make_shared<const std::vector<TensorChunk>>(std::move(chunks))](Range values, void* out) {
        // Overlapping chunks could hide a gap from the count below, and must then not expose stale memory.
        std::memset(out, 0, values.size() * value_size);
        Count copied = 0;
        for (const TensorChunk& chunk : *all)
          copied += copy_from_chunk(shape, chunk, values, value_size, static_cast<char*>(out));
        if (copied != values.size()) file->fail("damaged: the chunks of tensor '" + name + "' overlap");
      };
}

}  // namespace quantscope
