#include "engine/io/gguf/gguf_fields.h"

#include <fmt/core.h>

#include "engine/core/setting_values.h"
#include "engine/io/limits.h"

namespace quantscope {
namespace {

constexpr std::array<Count, 13> kGgufValueBytes = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};

bool is_gguf_value(std::uint32_t type, GgufValue wanted) {
  return type == static_cast<std::uint32_t>(wanted);
}

}  // namespace

GgufFields::GgufFields(const SharedFile& file)
    : file_(*file), cursor_(*file, bytes_of_file(file), file->size()) {
  cursor_.skip(4);
  auto version = cursor_.next<std::uint32_t>();
  is_big_endian_ = version % (1U << 16U) == 0;
  if (is_big_endian_) version = __builtin_bswap32(version);
  if (version != 2 && version != 3)
    file_.fail(
        fmt::format("GGUF version {} is not read; convert the model again, to version 2 or 3", version));
}

std::string GgufFields::text() {
  const auto length = next<Count>();
  require_room(length, 1);
  std::string found = cursor_.text(length);
  if (copy_) *copy_ += found;
  return found;
}

ModelSetting GgufFields::value() {
  keep_values(1);
  const auto type = next<std::uint32_t>();
  if (bytes_of_type(type) > 0) return number(type);
  if (is_gguf_value(type, GgufValue::string)) return text();
  return list();
}

std::vector<ModelSetting> GgufFields::items(Count most) {
  auto type = next<std::uint32_t>();
  Count count = 1;
  if (is_gguf_value(type, GgufValue::array)) {
    type = next<std::uint32_t>();
    count = next<Count>();
  }
  if (count > most || is_gguf_value(type, GgufValue::array))
    file_.fail(fmt::format("a list in its metadata is nested, or longer than the limit of {}", most));
  std::vector<ModelSetting> found;
  while (found.size() < count) found.push_back(bytes_of_type(type) > 0 ? number(type) : text());
  return found;
}

void GgufFields::require_room(Count items, Count item_size) const {
  cursor_.require(items, item_size);
  if (cursor_.position() + items * item_size > limits::kHeaderBytes)
    file_.fail(fmt::format("the header is larger than the limit of {} bytes", limits::kHeaderBytes));
}

void GgufFields::keep_values(Count count) {
  kept_values_ += count;
  if (kept_values_ > limits::kJsonValues)
    file_.fail(fmt::format("its metadata has more settings than the limit of {}", limits::kJsonValues));
}

Count GgufFields::bytes_of_type(std::uint32_t type) const {
  if (type >= kGgufValueBytes.size())
    file_.fail(fmt::format("damaged: its metadata has the unknown type {}", type));
  return kGgufValueBytes[type];
}

ModelSetting GgufFields::number(std::uint32_t type) {
  switch (static_cast<GgufValue>(type)) {
    case GgufValue::u8: return std::int64_t{next<std::uint8_t>()};
    case GgufValue::i8: return std::int64_t{next<std::int8_t>()};
    case GgufValue::u16: return std::int64_t{next<std::uint16_t>()};
    case GgufValue::i16: return std::int64_t{next<std::int16_t>()};
    case GgufValue::u32: return std::int64_t{next<std::uint32_t>()};
    case GgufValue::i32: return std::int64_t{next<std::int32_t>()};
    case GgufValue::i64: return next<std::int64_t>();
    case GgufValue::f32: return double{next<float>()};
    case GgufValue::f64: return next<double>();
    case GgufValue::boolean: return next<std::uint8_t>() != 0;
    default: break;
  }
  const auto large = next<std::uint64_t>();
  if (large > INT64_MAX) return static_cast<double>(large);
  return static_cast<std::int64_t>(large);
}

SettingList GgufFields::list() {
  const auto type = next<std::uint32_t>();
  SettingList found{next<Count>()};
  if (bytes_of_type(type) == 0 || found.length > SettingList::kMostNumbers) {
    pass_over(type, found.length, 1);
    return found;
  }
  keep_values(found.length);
  while (found.numbers.size() < found.length) {
    const ModelSetting item = number(type);
    found.numbers.push_back(number_of(item).value_or(0));
  }
  return found;
}

void GgufFields::pass_over(std::uint32_t type, Count count, Count depth) {
  if (const Count size = bytes_of_type(type); size > 0) {
    require_room(count, size);
    if (!copy_) return cursor_.skip(count, size);
    for (; count > 0; --count) number(type);
    return;
  }
  if (depth == limits::kNesting)
    file_.fail(fmt::format("its metadata is nested deeper than the limit of {}", limits::kNesting));
  for (; count > 0; --count) {
    // A string is an array of bytes.
    const std::uint32_t inner = is_gguf_value(type, GgufValue::array) ? next<std::uint32_t>() : 0;
    require_room(0, 1);
    pass_over(inner, next<Count>(), depth + 1);
  }
}

}  // namespace quantscope
