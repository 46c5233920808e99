#include "engine/io/stored_tensor.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "engine/io/limits.h"

namespace quantscope {
namespace {

template <class Word, class Swap>
void swap_each(void* values, Count count, Swap swap) {
  for (Word& word : std::span(static_cast<Word*>(values), count)) word = swap(word);
}

void swap_byte_order(void* values, Count count, Count size) {
  if (size == 2) swap_each<std::uint16_t>(values, count, [](auto word) { return __builtin_bswap16(word); });
  if (size == 4) swap_each<std::uint32_t>(values, count, [](auto word) { return __builtin_bswap32(word); });
  if (size == 8) swap_each<std::uint64_t>(values, count, [](auto word) { return __builtin_bswap64(word); });
}

}  // namespace

std::optional<StoredType> stored_type_named(std::string_view name) {
  if (const std::optional<DType> dtype = dtype_named(name))
    return StoredType{std::string(name), size_of(*dtype), TensorInfo::Content::floats, *dtype};
  if (name.starts_with("f8_")) return StoredType{std::string(name), 1, TensorInfo::Content::undecoded};
  constexpr auto kOthers = std::to_array<std::pair<std::string_view, Count>>({{"bool", 1},
                                                                              {"i8", 1},
                                                                              {"u8", 1},
                                                                              {"i16", 2},
                                                                              {"u16", 2},
                                                                              {"i32", 4},
                                                                              {"u32", 4},
                                                                              {"i64", 8},
                                                                              {"u64", 8},
                                                                              {"c32", 4},
                                                                              {"c64", 8},
                                                                              {"c128", 16}});
  for (const auto& [other, size] : kOthers) {
    if (name == other) return StoredType{std::string(name), size};
  }
  return std::nullopt;
}

TensorInfo stored_info(const InputFile& file, std::string name, Shape shape, const StoredType& type) {
  if (shape.size() > limits::kRank)
    file.fail(fmt::format("tensor '{}' has {} axes, and the limit is {}", name, shape.size(), limits::kRank));
  const std::optional<Count> elements = element_count(shape);
  if (!elements || (type.size > 0 && *elements > UINT64_MAX / 2 / type.size))
    file.fail(fmt::format("tensor '{}': shape {} overflows", name, shape_text(shape)));
  return {.name = std::move(name),
          .shape = std::move(shape),
          .content = type.content,
          .dtype = type.dtype,
          .stored_type = type.name,
          .elements = *elements,
          .bytes = *elements * type.size};
}

void check_tensor_count(const InputFile& file, Count count) {
  if (count > limits::kTensors)
    file.fail(fmt::format("it has more tensors than the limit of {}", limits::kTensors));
}

void fail_as_truncated(const InputFile& file, Count expected_bytes) {
  file.fail(fmt::format("truncated: expected at least {} bytes, found {}; download or copy it again",
                        expected_bytes, file.size()));
}

RangeReader bytes_of_file(SharedFile file, Count offset) {
  return [file = std::move(file), offset](Range bytes, void* out) {
    file->read({offset + bytes.begin, offset + bytes.end}, out);
  };
}

RangeReader values_in_bytes(RangeReader bytes, Count offset, Count value_size, bool is_big_endian) {
  return [=, bytes = std::move(bytes)](Range values, void* out) {
    bytes({offset + values.begin * value_size, offset + values.end * value_size}, out);
    if (is_big_endian) swap_byte_order(out, values.size(), value_size);
  };
}

}  // namespace quantscope
