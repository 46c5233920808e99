// Everything a kernel needs to know to code a run of values that starts on a block boundary.
#pragma once

#include "engine/math/portable.h"

namespace quantscope::math {

enum class Family : std::uint8_t { integer, codebook };
enum class Rounding : std::uint8_t { even, away };
enum class ScaleStorage : std::uint8_t { f32, f16, double_quantized };
enum class NibbleOrder : std::uint8_t { high_first, low_first };

constexpr int kCodebookSize = 16;
constexpr std::uint64_t kBlocksPerScaleGroup = 256;
constexpr float kAbsmaxUnknown = -1.0F;

// Sorted levels within [-1, 1]. C arrays, because device code cannot use std::array.
struct Codebook {
  float levels[kCodebookSize];     // NOLINT(modernize-avoid-c-arrays)
  float midpoints[kCodebookSize];  // NOLINT(modernize-avoid-c-arrays): the last one is infinite
  int zero_code;
};

struct Coding {
  Family family = Family::integer;
  Rounding rounding = Rounding::even;
  ScaleStorage storage = ScaleStorage::f32;
  NibbleOrder nibbles = NibbleOrder::high_first;
  float scale_floor = 0;  // integer family
  float clip = FLT_MAX;
  std::uint64_t block = 1;
  // Set when the run is a part of one block that is too long to be seen at once.
  float known_absmax = kAbsmaxUnknown;

  // Double quantization only.
  float scale_offset = 0;
  const float* group_absmax = nullptr;  // from the group of the run's first block on
  std::uint64_t group_phase = 0;        // that block's place in its group

  Codebook codebook{};
};

QS_HOST_DEVICE std::uint64_t divide_up(std::uint64_t count, std::uint64_t size) {
  return count / size + (count % size != 0 ? 1 : 0);
}

QS_HOST_DEVICE std::uint64_t code_bytes(Family family, std::uint64_t count) {
  return family == Family::integer ? count : divide_up(count, 2);
}

QS_HOST_DEVICE std::uint64_t bytes_per_scale(ScaleStorage storage) {
  if (storage == ScaleStorage::f32) return 4;
  return storage == ScaleStorage::f16 ? 2 : 1;
}

}  // namespace quantscope::math
