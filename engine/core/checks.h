// Checks of the numbers that users give. Each throws an Error that names the setting and its value.
#pragma once

#include <cstdint>
#include <string_view>

namespace quantscope {

// These three also refuse a value that is too large for float32, and require_positive one that rounds to
// zero.
void require_finite(std::string_view name, double value);
void require_not_negative(std::string_view name, double value);
void require_positive(std::string_view name, double value);

// Both bounds are allowed.
void require_within(std::string_view name, std::int64_t value, std::int64_t least, std::int64_t most);

}  // namespace quantscope
