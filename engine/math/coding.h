// The definition of a format's codes and scales, and the arguments of one call to a quantizing kernel.
#pragma once

#include "engine/math/minifloat.h"

namespace quantscope {
struct GgufType;
}

namespace quantscope::math {

// What a code stands for.
enum class Family : std::uint8_t {
  integer,    // a signed multiple of the block's step
  affine,     // an unsigned multiple of the step, counted from the block's zero point
  codebook,   // one of up to 16 levels
  minifloat,  // a floating-point number of at most 16 bits
  gguf,       // whatever the GgufType says, whose blocks hold their own scales
};
// Where a value that lies halfway between two codes goes: to the even code, or away from zero.
enum class Rounding : std::uint8_t { even, away };
// How a block's scale is stored. The last four are for minifloats only.
enum class ScaleStorage : std::uint8_t {
  f32,
  f16,
  double_quantized,  // as 8-bit codes with scales of their own, as in QLoRA
  power_floor,       // as a power of two, chosen as the MX specification says, which may clip
  power_ceil,        // as the smallest power of two that clips nothing
  e4m3,              // as an E4M3 number under a float32 scale for the tensor, as in NVFP4
  none,
};
// Which half of a byte holds the first of its two 4-bit codes.
enum class NibbleOrder : std::uint8_t { high_first, low_first };
// Which values count when the largest magnitude is sought.
enum class Side : std::uint8_t { both, positive, negative };

constexpr int kCodebookSize = 16;
constexpr std::uint64_t kBlocksPerScaleGroup = 256;
constexpr float kAbsmaxUnknown = -1.0F;

// C arrays, because device code cannot use std::array.
// NOLINTBEGIN(modernize-avoid-c-arrays)
struct Codebook {
  float levels[kCodebookSize];     // by code
  float midpoints[kCodebookSize];  // above each level, in rising order; infinite from the last on
  int codes[kCodebookSize];        // of the levels in rising order
  int size;
  int zero_code;  // the code that zero gets
};
// NOLINTEND(modernize-avoid-c-arrays)

// What a block's scale is made from. In the affine family, these are the largest magnitudes of its positive
// and of its negative values. Otherwise `above` is its absmax, and `below` is unused.
struct Extent {
  float above = 0;
  float below = 0;
};

// How values become codes and scales, whatever the tensor.
struct Coding {
  Family family = Family::integer;
  Rounding rounding = Rounding::even;
  ScaleStorage storage = ScaleStorage::f32;
  NibbleOrder nibbles = NibbleOrder::high_first;
  unsigned bits = 8;      // of a stored code
  float scale_floor = 0;  // the smallest step of integer and affine codes
  float clip = FLT_MAX;   // larger magnitudes are reduced to this before they are coded
  // Each of these is used by the family of the same name.
  Minifloat minifloat;
  Codebook codebook{};
  const GgufType* gguf = nullptr;
};

// A Coding, with all else that one kernel call needs. The call's values are either a run of blocks that
// starts on a block boundary, or a part of one long block.
struct CodingArgs : Coding {
  std::uint64_t block = 1;  // values per scale
  // If this is not 0, a new block also begins after every `row` values, and the first value lies in the
  // column `first_column`. Only a GPU's kernels take such calls; the processor's get each row by itself.
  std::uint64_t row = 0;
  std::uint64_t first_column = 0;
  // The extent of the whole block, if the values are only a part of it.
  Extent known = {kAbsmaxUnknown, 0};
  // If this is set, it points to an extent for each block, which a search has chosen. It is in host memory.
  const Extent* chosen = nullptr;

  // Double quantization subtracts `scale_offset` from the scales, and codes them in groups of
  // kBlocksPerScaleGroup.
  float scale_offset = 0;
  const float* group_absmax = nullptr;  // in the backend's memory, starting at the first block's group
  std::uint64_t group_phase = 0;        // the index of the first block within its group

  float tensor_scale = 1;  // for ScaleStorage::e4m3
};

QS_HOST_DEVICE std::uint64_t divide_up(std::uint64_t count, std::uint64_t size) {
  return count / size + (count % size != 0 ? 1 : 0);
}

// Returns the number of blocks that begin within the first `count` values of a call.
QS_HOST_DEVICE std::uint64_t blocks_in(const CodingArgs& coding, std::uint64_t count) {
  if (coding.row == 0) return divide_up(count, coding.block);
  const std::uint64_t end = coding.first_column + count;
  return end / coding.row * divide_up(coding.row, coding.block) + divide_up(end % coding.row, coding.block) -
         coding.first_column / coding.block;
}

// Kernels write each code into a slot of 4, 8 or 16 bits. Narrower codes are packed tightly afterwards.
QS_HOST_DEVICE unsigned slot_bits(const Coding& coding) {
  if (coding.family == Family::codebook || (coding.family == Family::minifloat && coding.bits == 4)) return 4;
  return coding.family == Family::minifloat && coding.bits > 8 ? 16 : 8;
}

QS_HOST_DEVICE std::uint64_t slot_bytes(const Coding& coding, std::uint64_t count) {
  return divide_up(count * slot_bits(coding), 8);
}

// Returns the bytes of one block's scale, including an affine format's zero point.
QS_HOST_DEVICE std::uint64_t bytes_per_scale(const Coding& coding) {
  if (coding.storage == ScaleStorage::none) return 0;
  const std::uint64_t bytes = coding.storage == ScaleStorage::f32   ? 4
                              : coding.storage == ScaleStorage::f16 ? 2
                                                                    : 1;
  return bytes + (coding.family == Family::affine ? 1 : 0);
}

QS_HOST_DEVICE float magnitude_on(Side side, float value) {
  const float turned = side == Side::both ? fabsf(value) : side == Side::positive ? value : -value;
  return turned > 0 ? turned : 0.0F;
}

// Returns which values count for Extent::above.
QS_HOST_DEVICE Side upper_side(const Coding& coding) {
  return coding.family == Family::affine ? Side::positive : Side::both;
}

}  // namespace quantscope::math
