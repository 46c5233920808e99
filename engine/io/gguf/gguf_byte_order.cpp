#include "engine/io/gguf/gguf_byte_order.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

namespace quantscope {
namespace {

// The bytes of each field in a block that is wider than a byte and that decoding uses.
std::optional<std::vector<Range>> wide_fields_of(const GgufType& type) {
  constexpr Range kFirst{0, 2};
  constexpr Range kSecond{2, 4};
  static const std::map<std::string_view, std::vector<Range>> fields = {{"q1_0", {kFirst}},
                                                                        {"q2_0", {kFirst}},
                                                                        {"q4_0", {kFirst}},
                                                                        {"q4_1", {kFirst, kSecond}},
                                                                        {"q5_0", {kFirst, {2, 6}}},
                                                                        {"q5_1", {kFirst, kSecond, {4, 8}}},
                                                                        {"q8_0", {kFirst}},
                                                                        {"q2_k", {{80, 82}, {82, 84}}},
                                                                        {"q3_k", {Range{108, 110}}},
                                                                        {"q4_k", {kFirst, kSecond}},
                                                                        {"q5_k", {kFirst, kSecond}},
                                                                        {"q6_k", {Range{208, 210}}},
                                                                        {"q8_k", {Range{0, 4}}},
                                                                        {"iq4_nl", {kFirst}},
                                                                        {"iq4_xs", {kFirst, kSecond}},
                                                                        {"tq1_0", {Range{52, 54}}},
                                                                        {"tq2_0", {Range{64, 66}}},
                                                                        {"mxfp4", {}},
                                                                        {"nvfp4", {}}};
  const auto found = fields.find(type.name);
  return found != fields.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace

RangeReader from_big_endian_blocks(RangeReader read_blocks, const GgufType& type) {
  std::optional<std::vector<Range>> fields = wide_fields_of(type);
  if (!fields) return {};
  return [read_blocks = std::move(read_blocks), fields = std::move(*fields), size = type.block_bytes](
             Range blocks, void* out) {
    read_blocks(blocks, out);
    auto* block = static_cast<std::uint8_t*>(out);
    for (Count left = blocks.size(); left > 0; --left, block += size) {
      for (const Range& field : fields) std::reverse(block + field.begin, block + field.end);
    }
  };
}

}  // namespace quantscope
