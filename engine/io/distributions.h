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

using ValueGenerator = std::function<void(Range indices, float* out)>;

struct Distribution {
  std::string name;
  std::vector<OptionInfo> options;
  // Throws when a parameter is out of its range.
  ValueGenerator (*make)(const OptionValues&, RandomKey);
};

const std::vector<Distribution>& distributions();

// Such as make_generator("normal", {"std=0.02"}, key). Errors begin with `subject`.
ValueGenerator make_generator(const std::string& name, const std::vector<std::string>& options, RandomKey key,
                              const std::string& subject);

}  // namespace quantscope
