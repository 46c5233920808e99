// Reads the numbers, strings and metadata values of a GGUF header, in either byte order.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <string>
#include <utility>

#include "engine/core/model_settings.h"
#include "engine/io/byte_cursor.h"

namespace quantscope {

// The types of metadata values, in the order of their ids.
enum class GgufValue : std::uint8_t {
  u8,
  i8,
  u16,
  i16,
  u32,
  i32,
  f32,
  boolean,
  string,
  array,
  u64,
  i64,
  f64
};

class GgufFields {
 public:
  // Reads the signature and the version, which tells the byte order. The file must outlive this object.
  explicit GgufFields(const SharedFile& file);

  [[nodiscard]] bool is_big_endian() const { return is_big_endian_; }
  [[nodiscard]] Count position() const { return cursor_.position(); }

  template <class T>
  T next() {
    auto bytes = cursor_.next<std::array<char, sizeof(T)>>();
    if (is_big_endian_) std::ranges::reverse(bytes);
    if (copy_) copy_->append(bytes.data(), bytes.size());
    return std::bit_cast<T>(bytes);
  }
  std::string text();
  // Reads a value's type, and then the value.
  ModelSetting value();
  // Does the same, but gives every item of a list. Any other value is a list of one.
  std::vector<ModelSetting> items(Count most);

  // Between these two calls, all that is read is also written down in little-endian order.
  void begin_copy() { copy_.emplace(); }
  std::string end_copy() { return *std::exchange(copy_, std::nullopt); }

 private:
  void require_room(Count items, Count item_size) const;
  void keep_values(Count count);
  [[nodiscard]] Count bytes_of_type(std::uint32_t type) const;
  ModelSetting number(std::uint32_t type);
  SettingList list();
  void pass_over(std::uint32_t type, Count count, Count depth);

  const InputFile& file_;
  ByteCursor cursor_;
  bool is_big_endian_ = false;
  Count kept_values_ = 0;
  std::optional<std::string> copy_;
};

}  // namespace quantscope
