// The tensor types of GGUF files. A quantized type is a block of bytes that holds both codes and their
// scales.
#pragma once

#include <cstdint>
#include <string_view>

#include "engine/formats/sub_block_kernels.h"
#include "engine/math/floats.h"

namespace quantscope {

// The scales of one block, as it stores them. Without multiples, the units are its step and its offset.
// With them, a sub-block's step is unit * multiple, and its offset is -(offset_unit * offset_multiple).
struct GgufScales {
  math::Half unit;
  math::Half offset_unit;
  std::array<int, 16> multiples;
  std::array<int, 16> offset_multiples;
};

struct GgufType {
  std::uint32_t id;  // the number that stands for this type in a file
  std::string_view name;
  Count block_values;  // 1 for a plain type such as f16
  Count block_bytes;

  // Every quantized type can be decoded. Blocks may lie at any alignment.
  void (*decode)(const std::uint8_t* stored, Count blocks, float* out) = nullptr;

  // The remaining members are set only for the types that are also formats.
  unsigned code_bits = 0;
  int lowest_code = 0;
  bool searches = false;  // whether encoding tries several scales for each sub-block
  // Encodes whole blocks of values, all of which must be finite.
  void (*encode)(const float* values, Count blocks, const SubBlockKernels& kernels,
                 std::uint8_t* out) = nullptr;
  // Unpacks the codes of whole blocks, one signed byte for each value.
  void (*codes)(const std::uint8_t* stored, Count blocks, std::int8_t* out) = nullptr;
  // Returns the level that a code stands for before any scale is applied.
  float (*level)(int code) = nullptr;
  // Returns the value that a code stands for in the first sub-block of the block at `stored`.
  float (*value)(const std::uint8_t* stored, int code) = nullptr;

  Count sub_block_values = 0;
  bool has_offsets = false;
  int lowest_multiple = 0;
  int highest_multiple = 0;  // 0 if a block is one sub-block
  // Makes one block from scales and codes that were chosen elsewhere. The codes count from the lowest level.
  void (*assemble)(const GgufScales& scales, const std::uint8_t* codes, std::uint8_t* out) = nullptr;
};

// The name must be that of a known type, in lower case.
const GgufType& gguf_type_named(std::string_view name);
// These return null for a type that is not known.
const GgufType* find_gguf_type(std::uint32_t id);
const GgufType* find_gguf_type(std::string_view name);

}  // namespace quantscope
