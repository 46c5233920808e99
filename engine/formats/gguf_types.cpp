#include "engine/formats/gguf_types.h"

#include <algorithm>
#include <cstring>

#include "engine/formats/gguf/iq4_nl.h"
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

template <class Block>
constexpr GgufType decoded_type(std::uint32_t id, std::string_view name) {
  return {id, name, Block::kValues, sizeof(Block), [](const std::byte* blocks, Count count, float* out) {
            for (Count i = 0; i < count; ++i) {
              Block block;
              std::memcpy(&block, blocks + i * sizeof block, sizeof block);
              block.decode(out + i * Block::kValues);
            }
          }};
}

constexpr auto kGgufTypes = std::to_array<GgufType>({
    {0, "f32", 1, 4},
    {1, "f16", 1, 2},
    decoded_type<gguf::Q4_0>(2, "q4_0"),
    decoded_type<gguf::Q4_1>(3, "q4_1"),
    decoded_type<gguf::Q5_0>(6, "q5_0"),
    decoded_type<gguf::Q5_1>(7, "q5_1"),
    decoded_type<gguf::Q8_0>(8, "q8_0"),
    decoded_type<gguf::Q2K>(10, "q2_k"),
    decoded_type<gguf::Q3K>(11, "q3_k"),
    decoded_type<gguf::Q4K>(12, "q4_k"),
    decoded_type<gguf::Q5K>(13, "q5_k"),
    decoded_type<gguf::Q6K>(14, "q6_k"),
    {15, "q8_k", 256, 292},
    {16, "iq2_xxs", 256, 66},
    {17, "iq2_xs", 256, 74},
    {18, "iq3_xxs", 256, 98},
    {19, "iq1_s", 256, 50},
    decoded_type<gguf::Iq4Nl>(20, "iq4_nl"),
    {21, "iq3_s", 256, 110},
    {22, "iq2_s", 256, 82},
    {23, "iq4_xs", 256, 136},
    {24, "i8", 1, 1},
    {25, "i16", 1, 2},
    {26, "i32", 1, 4},
    {27, "i64", 1, 8},
    {28, "f64", 1, 8},
    {29, "iq1_m", 256, 56},
    {30, "bf16", 1, 2},
    {34, "tq1_0", 256, 54},
    {35, "tq2_0", 256, 66},
    {39, "mxfp4", 32, 17},
});

}  // namespace

const GgufType* find_gguf_type(std::uint32_t id) {
  const auto* found = std::ranges::find(kGgufTypes, id, &GgufType::id);
  return found != kGgufTypes.end() ? found : nullptr;
}

}  // namespace quantscope
