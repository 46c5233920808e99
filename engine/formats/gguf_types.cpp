#include "engine/formats/gguf_types.h"

#include <algorithm>
#include <cstring>

#include "engine/formats/gguf/integer_blocks.h"
#include "engine/formats/gguf/iq4_nl.h"
#include "engine/formats/gguf/iq4_xs.h"
#include "engine/formats/gguf/lattice_blocks.h"
#include "engine/formats/gguf/minifloat_blocks.h"
#include "engine/formats/gguf/q2_k.h"
#include "engine/formats/gguf/q3_k.h"
#include "engine/formats/gguf/q4_0.h"
#include "engine/formats/gguf/q4_1.h"
#include "engine/formats/gguf/q4_k.h"
#include "engine/formats/gguf/q5_0.h"
#include "engine/formats/gguf/q5_1.h"
#include "engine/formats/gguf/q5_k.h"
#include "engine/formats/gguf/q6_k.h"
#include "engine/formats/gguf/q8_0.h"

namespace quantscope {
namespace {

// In a file, blocks lie at any alignment.
template <class Block>
Block block_at(const std::uint8_t* stored, Count index) {
  Block block;
  std::memcpy(&block, stored + index * sizeof block, sizeof block);
  return block;
}

// Copies many blocks at once to align them. Loading a field from a block that has only just been copied would
// stall, which halves the speed of the small types.
template <class Block, Count kValues, class Decode>
void decode_in_batches(const std::uint8_t* stored, Count blocks, float* out, Decode decode) {
  std::array<Block, 2048 / kValues> batch;
  for (Count first = 0; first < blocks; first += batch.size()) {
    const Count count = std::min<Count>(batch.size(), blocks - first);
    std::memcpy(batch.data(), stored + first * sizeof(Block), count * sizeof(Block));
    for (Count i = 0; i < count; ++i) decode(batch[i], out + (first + i) * kValues);
  }
}

// For a block that decodes itself.
template <class Block, Count kValues>
void decode_each_block(const std::uint8_t* stored, Count blocks, float* out) {
  decode_in_batches<Block, kValues>(stored, blocks, out,
                                    [](const Block& block, float* own) { block.decode(own); });
}

// Adapts one of the block structs in gguf/ to the functions of a GgufType.
template <class Block>
struct CodecOf {
  static constexpr gguf::Geometry kGeometry = Block::kGeometry;

  static float level(int code) {
    if constexpr (requires { Block::kLevels; }) return Block::kLevels[code];
    return static_cast<float>(code);
  }

  static void encode(const float* values, Count blocks, const SubBlockKernels& kernels, std::uint8_t* out) {
    constexpr Count kAtOnce = 2048 / kGeometry.values;
    std::array<Block, kAtOnce> batch;
    gguf::Bytes<kAtOnce * kGeometry.values> codes;
    for (Count first = 0; first < blocks; first += kAtOnce) {
      const Count count = std::min(kAtOnce, blocks - first);
      Block::encode({values + first * kGeometry.values, count * kGeometry.sub_blocks(), kGeometry.sub_block},
                    kernels, batch.data(), codes.data());
      for (Count i = 0; i < count; ++i) batch[i].set_codes(&codes[i * kGeometry.values]);
      std::memcpy(out + first * sizeof(Block), batch.data(), count * sizeof(Block));
    }
  }

  static void decode(const std::uint8_t* stored, Count blocks, float* out) {
    decode_in_batches<Block, kGeometry.values>(stored, blocks, out, [](const Block& block, float* next) {
      const auto codes = block.codes();
      for (unsigned sub_block = 0; sub_block < kGeometry.sub_blocks(); ++sub_block) {
        const auto [step, offset] = block.line(sub_block);
        const std::uint8_t* own = &codes[sub_block * kGeometry.sub_block];
#pragma GCC unroll 1  // because GCC vectorises the loop better than its unrolled form
        for (unsigned i = 0; i < kGeometry.sub_block; ++i)
          *next++ = step * level(own[i] - kGeometry.centre) + offset;
      }
    });
  }

  static void codes(const std::uint8_t* stored, Count blocks, std::int8_t* out) {
    for (Count index = 0; index < blocks; ++index) {
      for (const int code : block_at<Block>(stored, index).codes())
        *out++ = static_cast<std::int8_t>(code - kGeometry.centre);
    }
  }

  static float value(const std::uint8_t* stored, int code) {
    const auto [step, offset] = block_at<Block>(stored, 0).line(0);
    return step * level(code) + offset;
  }

  static constexpr bool kHasMinimum = requires { &Block::minimum; };
  static constexpr bool kHasMinima = requires { &Block::scale_of_minima; };

  static void assemble(const GgufScales& scales, const std::uint8_t* codes, std::uint8_t* out) {
    const auto stored = [](math::Half unit, const std::array<int, 16>& multiples) {
      gguf::Multiples<kGeometry.sub_blocks()> own{unit};
      for (unsigned i = 0; i < own.counts.size(); ++i)
        own.counts[i] = static_cast<std::uint8_t>(multiples[i] + kGeometry.multiple_centre);
      return own;
    };
    Block block{};
    if constexpr (kHasMinima) {
      block.set_multiples(stored(scales.unit, scales.multiples),
                          stored(scales.offset_unit, scales.offset_multiples));
    } else if constexpr (kGeometry.multiple_bits > 0) {
      block.set_multiples(stored(scales.unit, scales.multiples));
    } else {
      block.scale = scales.unit;
    }
    if constexpr (kHasMinimum) block.minimum = scales.offset_unit;
    block.set_codes(codes);
    std::memcpy(out, &block, sizeof block);
  }
};

template <class Block>
constexpr GgufType format_type(std::uint32_t id, std::string_view name) {
  using Codec = CodecOf<Block>;
  constexpr gguf::Geometry kGeometry = Block::kGeometry;
  GgufType type{id,
                name,
                kGeometry.values,
                sizeof(Block),
                nullptr,
                kGeometry.bits,
                -kGeometry.centre,
                kGeometry.searches,
                Codec::encode,
                Codec::codes,
                Codec::level,
                Codec::value,
                kGeometry.sub_block,
                Codec::kHasMinimum || Codec::kHasMinima,
                -kGeometry.multiple_centre,
                (1 << kGeometry.multiple_bits) - 1 - kGeometry.multiple_centre,
                Codec::assemble};
  if constexpr (requires { &Block::decode; }) {
    type.decode = decode_each_block<Block, kGeometry.values>;
  } else {
    type.decode = Codec::decode;
  }
  return type;
}

template <class Block>
constexpr GgufType decoded_type(std::uint32_t id, std::string_view name) {
  return {id, name, Block::kValues, sizeof(Block), decode_each_block<Block, Block::kValues>};
}

constexpr auto kGgufTypes = std::to_array<GgufType>({
    {0, "f32", 1, 4},
    {1, "f16", 1, 2},
    format_type<gguf::Q4_0>(2, "q4_0"),
    format_type<gguf::Q4_1>(3, "q4_1"),
    format_type<gguf::Q5_0>(6, "q5_0"),
    format_type<gguf::Q5_1>(7, "q5_1"),
    format_type<gguf::Q8_0>(8, "q8_0"),
    format_type<gguf::Q2K>(10, "q2_k"),
    format_type<gguf::Q3K>(11, "q3_k"),
    format_type<gguf::Q4K>(12, "q4_k"),
    format_type<gguf::Q5K>(13, "q5_k"),
    format_type<gguf::Q6K>(14, "q6_k"),
    decoded_type<gguf::Q8K>(15, "q8_k"),
    decoded_type<gguf::Iq2Xxs>(16, "iq2_xxs"),
    decoded_type<gguf::Iq2Xs>(17, "iq2_xs"),
    decoded_type<gguf::Iq3Xxs>(18, "iq3_xxs"),
    decoded_type<gguf::Iq1S>(19, "iq1_s"),
    format_type<gguf::Iq4Nl>(20, "iq4_nl"),
    decoded_type<gguf::Iq3S>(21, "iq3_s"),
    decoded_type<gguf::Iq2S>(22, "iq2_s"),
    format_type<gguf::Iq4Xs>(23, "iq4_xs"),
    {24, "i8", 1, 1},
    {25, "i16", 1, 2},
    {26, "i32", 1, 4},
    {27, "i64", 1, 8},
    {28, "f64", 1, 8},
    decoded_type<gguf::Iq1M>(29, "iq1_m"),
    {30, "bf16", 1, 2},
    decoded_type<gguf::Tq1_0>(34, "tq1_0"),
    decoded_type<gguf::Tq2_0>(35, "tq2_0"),
    decoded_type<gguf::Mxfp4>(39, "mxfp4"),
    decoded_type<gguf::Nvfp4>(40, "nvfp4"),
    decoded_type<gguf::Q1_0>(41, "q1_0"),
    decoded_type<gguf::Q2_0>(42, "q2_0"),
    decoded_type<gguf::F8E4m3>(43, "f8_e4m3"),
});

}  // namespace

const GgufType& gguf_type_named(std::string_view name) {
  return kGgufTypes.at(std::ranges::find(kGgufTypes, name, &GgufType::name) - kGgufTypes.begin());
}

const GgufType* find_gguf_type(std::uint32_t id) {
  const auto* found = std::ranges::find(kGgufTypes, id, &GgufType::id);
  return found != kGgufTypes.end() ? found : nullptr;
}

const GgufType* find_gguf_type(std::string_view name) {
  const auto* found = std::ranges::find(kGgufTypes, name, &GgufType::name);
  return found != kGgufTypes.end() ? found : nullptr;
}

}  // namespace quantscope
