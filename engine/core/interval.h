#pragma once

namespace quantscope {

// A range of real numbers.
struct Interval {
  double low = 0;
  double high = 0;

  bool operator==(const Interval&) const = default;
};

}  // namespace quantscope
