#pragma once

#include <cstdint>

namespace quantscope {

// The type of every count and index of values or bytes.
using Count = std::uint64_t;

// The indices from `begin` up to, but not including, `end`.
struct Range {
  Count begin = 0;
  Count end = 0;

  [[nodiscard]] Count size() const { return end - begin; }
  [[nodiscard]] bool empty() const { return end <= begin; }
  // This is not defaulted, because nvcc compiles this file as C++17.
  bool operator==(const Range& other) const { return begin == other.begin && end == other.end; }
};

}  // namespace quantscope
