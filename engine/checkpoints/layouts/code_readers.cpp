#include "engine/checkpoints/layouts/code_readers.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <numeric>
#include <span>

#include "engine/backends/cpu/vector_kernels.h"
#include "engine/math/coding.h"

namespace quantscope {
namespace {

// How a small float type spends its codes on values that are not finite.
enum class Specials : std::uint8_t { none, one_nan, ieee, unsigned_zero };

CodeTable minifloat_levels(int exponent_bits, int fraction_bits, Specials specials) {
  const int top = (1 << exponent_bits) - 1;
  const int bias = top / 2 + (specials == Specials::unsigned_zero ? 1 : 0);
  const int half = 1 << (exponent_bits + fraction_bits);
  std::vector<float> levels(Count{2} * half);
  for (int code = 0; code < half; ++code) {
    const int exponent = code >> fraction_bits;
    const int fraction = code & ((1 << fraction_bits) - 1);
    float value = std::ldexp(static_cast<float>(exponent == 0 ? fraction : fraction + (1 << fraction_bits)),
                             std::max(exponent, 1) - bias - fraction_bits);
    if (specials == Specials::one_nan && code == half - 1) value = NAN;
    if (specials == Specials::ieee && exponent == top) value = fraction == 0 ? INFINITY : NAN;
    levels[code] = value;
    levels[code + half] = -value;
  }
  if (specials == Specials::unsigned_zero) levels[half] = NAN;
  return std::make_shared<const std::vector<float>>(std::move(levels));
}

CodeTable power_of_two_levels() {
  std::vector<float> levels(256, NAN);
  for (int code = 0; code < 255; ++code) levels[code] = std::ldexp(1.0F, code - 127);
  return std::make_shared<const std::vector<float>>(std::move(levels));
}

unsigned bits_of_codes(const CodeTable& levels) {
  return static_cast<unsigned>(std::countr_zero(levels->size()));
}

// Every caller fills the buffer at once, so it is not cleared first.
template <class T>
auto scratch(Count size) {
  return std::make_unique_for_overwrite<T[]>(size);  // NOLINT(modernize-avoid-c-arrays)
}

Count value_size(const TensorInfo& array) {
  return array.has_values() ? size_of(array.dtype) : array.bytes / array.elements;
}

template <class Integer>
RangeReader integer_reader(RangeReader read) {
  return [read = std::move(read)](Range values, void* out) {
    const auto stored = scratch<Integer>(values.size());
    read(values, stored.get());
    std::transform(stored.get(), stored.get() + values.size(), static_cast<float*>(out),
                   [](Integer value) { return static_cast<float>(value); });
  };
}

using ReaderMaker = RangeReader (*)(RangeReader);

ReaderMaker integer_reader_for(std::string_view type) {
  static const std::map<std::string_view, ReaderMaker> makers = {
      {"i8", integer_reader<std::int8_t>},   {"u8", integer_reader<std::uint8_t>},
      {"i16", integer_reader<std::int16_t>}, {"u16", integer_reader<std::uint16_t>},
      {"i32", integer_reader<std::int32_t>}, {"u32", integer_reader<std::uint32_t>},
      {"i64", integer_reader<std::int64_t>}};
  const auto found = makers.find(type);
  return found != makers.end() ? found->second : nullptr;
}

// Decodes runs of one bit stream.
class CodeUnpacker {
 public:
  explicit CodeUnpacker(const BitStream& stream)
      : levels_(stream.levels->data()),
        bits_(bits_of_codes(stream.levels)),
        flip_(stream.is_high_nibble_first ? 1 : 0) {}

  // `codes` are counted from `bytes`, which must have one more byte after the last code's.
  void unpack(const std::uint8_t* bytes, Range codes, float* out) const {
    Count code = codes.begin;
    if (bits_ == 8) {
      for (; code < codes.end; ++code) *out++ = levels_[bytes[code]];
    } else if (bits_ == 4) {
      if (code % 2 == 1 && code < codes.end) *out++ = one(bytes, code++);
      const Count pairs = (codes.end - code) / 2;
      cpu::widest_kernels().look_up_nibbles(bytes + code / 2, pairs, flip_ == 1, levels_, out);
      out += 2 * pairs;
      code += 2 * pairs;
    }
    for (; code < codes.end; ++code) *out++ = one(bytes, code);
  }

 private:
  float one(const std::uint8_t* bytes, Count code) const {
    const Count bit = (code ^ flip_) * bits_;
    std::uint16_t window = 0;
    std::memcpy(&window, bytes + bit / 8, sizeof window);
    return levels_[(window >> (bit % 8)) & ((1U << bits_) - 1)];
  }

  const float* levels_;
  unsigned bits_;
  unsigned flip_;
};

}  // namespace

CodeTable integer_levels(unsigned bits, int first) {
  std::vector<float> levels(Count{1} << bits);
  std::iota(levels.begin(), levels.end(), static_cast<float>(first));
  return std::make_shared<const std::vector<float>>(std::move(levels));
}

CodeTable signed_levels(unsigned bits) {
  const int half = 1 << (bits - 1);
  std::vector<float> levels = *integer_levels(bits, -half);
  std::rotate(levels.begin(), levels.begin() + half, levels.end());
  return std::make_shared<const std::vector<float>>(std::move(levels));
}

CodeTable float_levels(std::string_view type) {
  static const std::map<std::string_view, CodeTable> tables = {
      {"f4_e2m1", minifloat_levels(2, 1, Specials::none)},
      {"f8_e4m3", minifloat_levels(4, 3, Specials::one_nan)},
      {"f8_e5m2", minifloat_levels(5, 2, Specials::ieee)},
      {"f8_e4m3fnuz", minifloat_levels(4, 3, Specials::unsigned_zero)},
      {"f8_e5m2fnuz", minifloat_levels(5, 2, Specials::unsigned_zero)},
      {"f8_e8m0", power_of_two_levels()}};
  const auto found = tables.find(type);
  return found != tables.end() ? found->second : nullptr;
}

bool holds_numbers(const TensorInfo& array) {
  if (array.content == TensorInfo::Content::floats) return array.elements > 0;
  const std::optional<StoredType> type = stored_type_named(array.stored_type);
  const bool is_readable = array.content == TensorInfo::Content::not_floats || array.remark.empty();
  return array.elements > 0 && is_readable && type && array.bytes == array.elements * type->size &&
         (float_levels(array.stored_type) || integer_reader_for(array.stored_type) != nullptr);
}

RangeReader float_reader(const StoredTensor& array) {
  RangeReader read = row_major_reader(array);
  const TensorInfo& info = array.info;
  if (!info.has_values()) {
    if (CodeTable levels = float_levels(info.stored_type))
      return bit_stream_reader(std::move(read), {std::move(levels)});
    return integer_reader_for(info.stored_type)(std::move(read));
  }
  if (info.dtype == DType::f32) return read;
  return [read = std::move(read), dtype = info.dtype](Range values, void* out) {
    const auto stored = scratch<std::uint8_t>(values.size() * size_of(dtype));
    read(values, stored.get());
    convert_to_float({stored.get(), dtype, values.size()}, static_cast<float*>(out));
  };
}

RangeReader byte_reader(const StoredTensor& array) {
  return bytes_of_values(row_major_reader(array), value_size(array.info));
}

RangeReader bytes_of_values(RangeReader values_of, Count size) {
  return [read = std::move(values_of), size](Range bytes, void* out) {
    const Range values{bytes.begin / size, math::divide_up(bytes.end, size)};
    if (values.size() * size == bytes.size() && reinterpret_cast<std::uintptr_t>(out) % size == 0)
      return read(values, out);
    const auto whole = scratch<std::uint8_t>(values.size() * size);
    read(values, whole.get());
    std::memcpy(out, whole.get() + bytes.begin % size, bytes.size());
  };
}

std::vector<float> read_numbers(const StoredTensor& array) {
  std::vector<float> values(array.info.elements);
  float_reader(array)({0, values.size()}, values.data());
  return values;
}

RangeReader constant_reader(float value) {
  return [value](Range values, void* out) { std::fill_n(static_cast<float*>(out), values.size(), value); };
}

RangeReader divided_reader(RangeReader floats, float divisor) {
  return [floats = std::move(floats), divisor](Range values, void* out) {
    floats(values, out);
    for (float& value : std::span(static_cast<float*>(out), values.size())) value /= divisor;
  };
}

bool holds_exponents(const TensorInfo& scales) {
  return !scales.has_values() && (scales.stored_type == "u8" || scales.stored_type == "f8_e8m0");
}

RangeReader scale_reader(const StoredTensor& scales) {
  if (!holds_exponents(scales.info)) return float_reader(scales);
  return bit_stream_reader(byte_reader(scales), {float_levels("f8_e8m0")});
}

RangeReader bit_stream_reader(RangeReader bytes, BitStream stream) {
  const Count bits = bits_of_codes(stream.levels);
  if (stream.row_codes * bits == stream.row_bytes * 8) stream.row_codes = kMaxElements;  // no row is padded
  return [bytes = std::move(bytes), stream = std::move(stream), bits](Range values, void* out) {
    if (values.empty()) return;
    const Count width = stream.row_codes;
    // Eight codes always fill whole bytes, so the reading starts at a multiple of eight.
    Count skipped = values.begin % width / 8 * 8;
    const Range wanted{values.begin / width * stream.row_bytes + skipped * bits / 8,
                       (values.end - 1) / width * stream.row_bytes +
                           math::divide_up(((values.end - 1) % width + 1) * bits, Count{8})};
    const auto stored = scratch<std::uint8_t>(wanted.size() + 1);
    stored[wanted.size()] = 0;
    bytes(wanted, stored.get());
    const CodeUnpacker unpacker(stream);
    auto* next = static_cast<float*>(out);
    for (Count start = 0; !values.empty(); skipped = 0) {
      const Count column = values.begin % width;
      const Count count = std::min(width - column, values.size());
      unpacker.unpack(&stored[start], {column - skipped, column - skipped + count}, next);
      start += stream.row_bytes - skipped * bits / 8;
      values.begin += count;
      next += count;
    }
  };
}

RangeReader bit_plane_reader(RangeReader bytes, CodeTable levels, Count plane) {
  return [bytes = std::move(bytes), levels = std::move(levels), plane](Range values, void* out) {
    const unsigned bits = bits_of_codes(levels);
    const unsigned mask = (1U << bits) - 1;
    const float* table = levels->data();
    const auto stored = scratch<std::uint8_t>(std::min(plane, values.size()));
    for (auto* next = static_cast<float*>(out); !values.empty();) {
      const Count run = values.begin / plane;
      const Count first = run / (8 / bits) * plane + values.begin % plane;
      const Count count = std::min(plane - values.begin % plane, values.size());
      const Count shift = run % (8 / bits) * bits;
      bytes({first, first + count}, stored.get());
      for (Count i = 0; i < count; ++i) *next++ = table[(stored[i] >> shift) & mask];
      values.begin += count;
    }
  };
}

}  // namespace quantscope
