// Reads a strided arrangement of stored values in its own row-major order, with few and large reads.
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

void read_strided(const std::vector<StridedAxis>& axes, std::size_t value_size, Range wanted,
                  const StorageReader& read_storage, std::byte* out);

}  // namespace quantscope
