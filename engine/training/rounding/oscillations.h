// Finds the weights that keep flipping between two levels, as Nagel et al. 2022 define them.
#pragma once

#include <cmath>
#include <vector>

#include "engine/backends/cpu/strip_kernels.h"

namespace quantscope {

// A weight oscillates in an update if its level changes in the direction opposite to its last change. Its
// frequency is the moving average of that.
class Oscillations {
 public:
  static constexpr float kMomentum = 0.01F;
  static constexpr float kLeastFrequency = 0.005F;
  static constexpr Count kBytesPerWeight = sizeof(std::uint16_t) + sizeof(float);

  explicit Oscillations(Count weights) : last_levels_(weights), frequencies_(weights) {}

  // Takes the levels of some weights after an update, and returns how many have changed. Different weights
  // may be followed on different threads at once.
  Count follow(Count first, std::span<const float> levels) {
    return cpu::widest_strip_kernels().follow(levels.data(), levels.size(), kMomentum, &last_levels_[first],
                                              &frequencies_[first]);
  }
  // Makes the levels last followed the start, from which no weight has moved.
  void start_here() { frequencies_.assign(frequencies_.size(), 0); }

  [[nodiscard]] bool oscillates(Count weight) const {
    return std::abs(frequencies_[weight]) > kLeastFrequency;
  }

 private:
  std::vector<std::uint16_t> last_levels_;  // as bfloat16, which tells all levels of up to 8 bits apart
  std::vector<float> frequencies_;          // The sign is the direction of the last change.
};

}  // namespace quantscope
