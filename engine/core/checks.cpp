#include "engine/core/checks.h"

#include <fmt/core.h>

#include <cfloat>
#include <cmath>

#include "engine/core/error.h"

namespace quantscope {

void require_finite(std::string_view name, double value) {
  if (!std::isfinite(value)) throw Error(fmt::format("{} must be finite, not {}", name, value));
  if (std::abs(value) > FLT_MAX) throw Error(fmt::format("{} is too large for float32: {}", name, value));
}

void require_not_negative(std::string_view name, double value) {
  require_finite(name, value);
  if (value < 0) throw Error(fmt::format("{} must not be negative, and is {}", name, value));
}

void require_positive(std::string_view name, double value) {
  require_finite(name, value);
  if (value <= 0) throw Error(fmt::format("{} must be above zero, not {}", name, value));
  if (static_cast<float>(value) == 0)
    throw Error(fmt::format("{} is too small for float32: {}", name, value));
}

void require_within(std::string_view name, std::int64_t value, std::int64_t least, std::int64_t most) {
  if (value < least || value > most)
    throw Error(fmt::format("{} must be from {} to {}, not {}", name, least, most, value));
}

}  // namespace quantscope
