// The inner loops of the cpu backend, compiled once for each vector target. They work on a piece: a few
// thousand values as finite float32, which stay in the first-level cache.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "engine/backends/backend.h"
#include "engine/core/dtype.h"
#include "engine/math/coding.h"
#include "engine/math/error_sums.h"

namespace quantscope::cpu {

constexpr std::size_t kPieceValues = 2048;
// Arrays have this many spare elements, because loops may read and write one whole vector past the end.
constexpr std::size_t kPieceSlack = 64;

template <class T>
using PieceArray = std::array<T, kPieceValues + kPieceSlack>;

// The working arrays of one piece, which consists of whole blocks or is a part of one long block.
struct alignas(64) Piece {
  PieceArray<float> values;
  PieceArray<float> restored;
  PieceArray<std::uint16_t> codes;  // one per value, in as many bytes as it needs
  // These arrays have one element for each block. `above` and `below` are the block's math::Extent.
  PieceArray<float> above;
  PieceArray<float> below;
  PieceArray<float> encode_scale;
  PieceArray<float> decode_scale;
  PieceArray<float> zero;
  PieceArray<std::uint32_t> stored_scale;

  std::size_t count;
  std::size_t block;    // the values per block, at most `count`
  const float* source;  // points to `values`, or for encode() possibly to the caller's unchecked values
  // The stored values of the next piece, which are prefetched while this one is processed.
  const std::byte* upcoming;
  std::size_t upcoming_value_size;

  [[nodiscard]] std::uint8_t* code_bytes() { return reinterpret_cast<std::uint8_t*>(codes.data()); }
  [[nodiscard]] std::size_t blocks() const { return (count + block - 1) / block; }
};

// The kernels that quantize, restore and measure a piece. find_scales() must run before the piece is coded.
struct CodingKernels {
  // The most values in one float32 sum. This limit keeps the metrics within 1e-5 of the reference.
  std::size_t longest_sum;
  void (*find_scales)(Piece& piece, const math::CodingArgs& coding, Count first_block);
  // True if measure() supports this coding. It sums the errors without storing any restored values.
  bool (*measures_at_once)(const math::CodingArgs& coding);
  math::ShortSums (*measure)(const Piece& piece, const math::CodingArgs& coding, std::size_t begin,
                             std::size_t end);
  // For other codings, round_trip() fills the piece's restored values, and compare() sums their errors.
  void (*round_trip)(Piece& piece, const math::CodingArgs& coding);
  math::ShortSums (*compare)(const Piece& piece, std::size_t begin, std::size_t end);
  // These convert the piece's values to packed codes, and packed codes to values.
  void (*encode)(Piece& piece, const math::CodingArgs& coding, std::uint8_t* packed);
  void (*decode)(Piece& piece, const math::CodingArgs& coding, const std::uint8_t* packed, float* values);
};

// Fast paths for the most used formats, which work on the values as they are stored. They give the same bits
// as the general kernels. Each returns false if it does not suit the call or meets a value that is not
// finite, and its output is then undefined.
struct FusedKernels {
  // For blocks of 64 values in whole rows. `piece` is only scratch space.
  bool (*measure)(const Values& values, const math::CodingArgs& coding, RowCut cut, Piece& piece,
                  math::ErrorSums* rows);
  bool (*encode_q4_0)(const Values& values, std::uint8_t* blocks);
};

// Levels that become (level - zero point) * scale + offset in place. The last three have an item for each
// block.
struct ScaledLevels {
  float* values;
  std::size_t count;
  std::size_t block;
  std::size_t first_block;  // the number of values in it
  const float* scales;
  const float* zero_points;  // may be null
  const float* offsets;      // may be null
};

// The same for a row whose values each name their block, as under GPTQ's act-order.
struct ShuffledLevels {
  static constexpr std::size_t kPadding = 16;

  float* values;
  std::size_t count;
  const std::int32_t* block_of_value;
  std::size_t blocks;
  // Both have an item for each block, and `kPadding` more that may be read.
  const float* scales;
  const float* zero_points;
};

// All the kernels of one vector target.
struct VectorKernels {
  const char* target;
  std::uint32_t (*checksum)(const float* values, Count count);
  // Converts to float32. Returns the largest magnitude, which is not finite if any value is not.
  float (*widen)(const Values& stored, float* out);
  // Returns the same as widen(), without converting.
  float (*largest_magnitude)(const Values& stored);
  void (*narrow)(const float* values, std::size_t count, DType dtype, void* out);
  void (*find_absmax)(const Piece& piece, math::Side side, float* absmax);
  // Writes the two levels of each byte of 4-bit codes. There are 16 levels.
  void (*look_up_nibbles)(const std::uint8_t* bytes, std::size_t count, bool is_high_first,
                          const float* levels, float* out);
  void (*scale_levels)(ScaledLevels levels);
  void (*scale_shuffled_levels)(ShuffledLevels levels);
  const CodingKernels& coding;
  const FusedKernels& fused;
  const SubBlockKernels& parts;
  GradientKernels& gradients;
  AdamKernels& adam;
  ModelKernels& model;
};

// These return the kernels of the processor's widest target, and of every target that it supports.
const VectorKernels& widest_kernels();
std::vector<const VectorKernels*> supported_kernels();

}  // namespace quantscope::cpu
