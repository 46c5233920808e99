#pragma once

#include <cstdint>

namespace quantscope {

// Every size and index of values or bytes.
using Count = std::uint64_t;

// Half open.
struct Range {
  Count begin = 0;
  Count end = 0;

  [[nodiscard]] Count size() const { return end - begin; }
  [[nodiscard]] bool empty() const { return end <= begin; }
  // Spelled out, because nvcc reads this file as C++17.
  bool operator==(const Range& other) const { return begin == other.begin && end == other.end; }
};

}  // namespace quantscope
