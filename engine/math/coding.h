// Everything a kernel needs to know to code a run of values that starts on a block boundary.
#pragma once

#include "engine/math/minifloat.h"

namespace quantscope {
struct BlockLayout;
}

namespace quantscope::math {

// Affine codes are unsigned integers around a zero point. A layout is a block with its scales inside it.
enum class Family : std::uint8_t { integer, affine, codebook, minifloat, layout };
enum class Rounding : std::uint8_t { even, away };
// The last four are for minifloats: MX's power of two, found in two ways; NVFP4's; and no scale at all.
enum class ScaleStorage : std::uint8_t { f32, f16, double_quantized, power_floor, power_ceil, e4m3, none };
enum class NibbleOrder : std::uint8_t { high_first, low_first };
// The values that count for a largest magnitude.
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

// What a block's scale is made from: its absmax, or in the affine family the largest magnitude on each side.
struct Extent {
  float above = 0;
  float below = 0;
};

struct Coding {
  Family family = Family::integer;
  Rounding rounding = Rounding::even;
  ScaleStorage storage = ScaleStorage::f32;
  NibbleOrder nibbles = NibbleOrder::high_first;
  unsigned bits = 8;      // of a stored code
  float scale_floor = 0;  // integer and affine families
  float clip = FLT_MAX;
  std::uint64_t block = 1;
  // Set when the run is a part of one block that is too long to be seen at once.
  Extent known = {kAbsmaxUnknown, 0};
  // In host memory: for each block, what a search has put in the place of its own extent.
  const Extent* chosen = nullptr;

  // Double quantization only.
  float scale_offset = 0;
  const float* group_absmax = nullptr;  // from the group of the run's first block on
  std::uint64_t group_phase = 0;        // that block's place in its group

  float tensor_scale = 1;  // of E4M3 scales
  Minifloat minifloat;
  Codebook codebook{};
  const BlockLayout* layout = nullptr;
};

QS_HOST_DEVICE std::uint64_t divide_up(std::uint64_t count, std::uint64_t size) {
  return count / size + (count % size != 0 ? 1 : 0);
}

// Kernels give a code a nibble, a byte or two. Other widths are packed tightly afterwards.
QS_HOST_DEVICE unsigned slot_bits(const Coding& coding) {
  if (coding.family == Family::codebook || (coding.family == Family::minifloat && coding.bits == 4)) return 4;
  return coding.family == Family::minifloat && coding.bits > 8 ? 16 : 8;
}

QS_HOST_DEVICE std::uint64_t slot_bytes(const Coding& coding, std::uint64_t count) {
  return divide_up(count * slot_bits(coding), 8);
}

// With its zero point.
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

// The side of an extent's `above`.
QS_HOST_DEVICE Side upper_side(const Coding& coding) {
  return coding.family == Family::affine ? Side::positive : Side::both;
}

}  // namespace quantscope::math
