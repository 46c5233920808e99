// The tensor types of GGUF files.
#pragma once

#include <cstddef>
#include <string_view>

#include "engine/core/count.h"

namespace quantscope {

struct GgufType {
  std::uint32_t id;
  std::string_view name;
  Count block_values;
  Count block_bytes;
  // Null for plain types, and for block types that are not decoded.
  void (*decode)(const std::byte* blocks, Count count, float* out) = nullptr;
};

// Null for an id that is not known.
const GgufType* find_gguf_type(std::uint32_t id);

}  // namespace quantscope
