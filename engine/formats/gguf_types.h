// The tensor types of GGUF files.
#pragma once

#include <string_view>

#include "engine/formats/block_layout.h"

namespace quantscope {

struct GgufType {
  std::uint32_t id;
  std::string_view name;
  Count block_values;
  Count block_bytes;
  // Null for plain types, and for block types that are not decoded.
  const BlockLayout* layout = nullptr;
};

const GgufType& gguf_type_named(std::string_view name);
// Null for an id that is not known.
const GgufType* find_gguf_type(std::uint32_t id);

}  // namespace quantscope
