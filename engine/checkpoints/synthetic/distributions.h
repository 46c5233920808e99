// Random values that depend on the seed, the stream and the index alone, so any part can be made by itself.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/core/count.h"
#include "engine/core/spec.h"

namespace quantscope {

struct RandomKey {
  std::uint64_t seed = 0;
  std::uint32_t stream = 0;
};

// The purposes for which experiments draw values. Each has its own streams, which no generated source uses.
enum class Draw : std::uint8_t {
  upstream = 1,
  start,
  batch,
  problem,
  noise,
  label,
  rounding,
  input_rounding,
  moment_rounding
};

inline std::uint32_t stream_for(Draw draw, std::size_t index = 0) {
  return static_cast<std::uint32_t>(draw) << 24U | static_cast<std::uint32_t>(index);
}

// Returns one number for each index, uniform in [0, 1).
std::vector<double> random_shares(RandomKey key, Range indices);

using ValueGenerator = std::function<void(Range indices, float* out)>;

struct Distribution {
  std::string name;
  std::vector<OptionInfo> options;
  // Throws when a parameter is out of its range.
  ValueGenerator (*make)(const OptionValues&, RandomKey);
};

const std::vector<Distribution>& distributions();

// An example call is make_generator("normal", {"std=0.02"}, key, subject). Errors begin with `subject`.
ValueGenerator make_generator(const std::string& name, const std::vector<std::string>& options, RandomKey key,
                              const std::string& subject);

}  // namespace quantscope
