// Python's pickle as data. Nothing in it is imported or called: a call is only recorded.
#pragma once

#include <deque>

#include "engine/io/byte_cursor.h"

namespace quantscope {

class Pickle {
 public:
  using Ref = std::uint32_t;
  static constexpr Ref kNone = 0;

  struct Value {
    enum class Kind : std::uint8_t { other, integer, text, sequence, dictionary, global, call, persistent };

    Kind kind = Kind::other;
    bool has_keys = false;  // of a call: whether its items were set by key
    Ref callable = kNone;
    Ref arguments = kNone;  // of a call, or a persistent value's identity
    Ref state = kNone;
    std::int64_t integer = 0;  // booleans too
    std::string text;          // of a global: "module.name"
    std::vector<Ref> items;    // keys and values in turn, where there are keys
  };

  // Reads up to and with its STOP.
  explicit Pickle(ByteCursor& cursor);

  [[nodiscard]] Ref root() const { return root_; }
  [[nodiscard]] const Value& operator[](Ref ref) const { return values_[ref]; }
  [[nodiscard]] const std::deque<Value>& values() const { return values_; }
  // The value None where there is no such item.
  [[nodiscard]] const Value& item(const Value& sequence, std::size_t index) const {
    return values_[index < sequence.items.size() ? sequence.items[index] : kNone];
  }
  [[nodiscard]] Ref find(const Value& dictionary, std::string_view key) const;

 private:
  class Machine;

  std::deque<Value> values_;
  Ref root_ = kNone;
};

}  // namespace quantscope
