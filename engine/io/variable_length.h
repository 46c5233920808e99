// Random access to values whose encodings differ in length, such as varints and UTF-8 characters.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "engine/io/stored_tensor.h"

namespace quantscope {

struct VariableLengthCode {
  // Decodes the value at `*next` and moves past it. It returns nothing if the value is damaged or cut off.
  std::optional<std::uint64_t> (*decode)(const char** next, const char* end);
  Count longest;  // the most bytes that one value takes
};

// Returns a reader of values, of which it delivers the lowest `value_size` bytes each. `bytes` supplies
// `size` bytes. The reader remembers where every few thousandth value begins, as far as it has been asked to
// read. It throws an error that names the tensor if the values end early.
RangeReader variable_length_values(SharedFile file, std::string tensor, RangeReader bytes, Count size,
                                   VariableLengthCode code, Count value_size);

}  // namespace quantscope
