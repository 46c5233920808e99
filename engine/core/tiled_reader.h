// Reads a strided tensor in row-major order, using few and large reads of the underlying storage.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "engine/core/count.h"

namespace quantscope {

struct StridedAxis {
  Count extent;
  Count stride;  // in stored values
};

// Copies a range of stored values.
using StorageReader = std::function<void(Range, std::byte*)>;

// Copies the `wanted` positions, counted in row-major order over `axes`, to `out`. `value_size` must be 1, 2,
// 4 or 8 bytes.
void read_strided(const std::vector<StridedAxis>& axes, std::size_t value_size, Range wanted,
                  const StorageReader& read_storage, std::byte* out);

}  // namespace quantscope
