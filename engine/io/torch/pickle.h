// Reads a Python pickle as plain data. Nothing in it is imported or called; a call is only recorded.
#pragma once

#include <deque>
#include <optional>

#include "engine/io/byte_cursor.h"

namespace quantscope {

// The objects of one pickle, which refer to each other by index.
class Pickle {
 public:
  using Ref = std::uint32_t;
  static constexpr Ref kNone = 0;

  // A global names a class or a function. A persistent value refers to data outside the pickle, as PyTorch
  // does for a storage. A text that is too long to be a name is of the kind `bytes`, which are not loaded.
  struct Value {
    enum class Kind : std::uint8_t {
      other,
      integer,
      real,
      text,
      bytes,
      sequence,
      dictionary,
      global,
      call,
      persistent
    };

    Kind kind = Kind::other;
    bool has_keys = false;  // whether `items` holds keys as well as values
    Ref callable = kNone;
    Ref arguments = kNone;     // a call's arguments, or a persistent value's ID
    Ref state = kNone;         // what Python would pass to __setstate__
    std::int64_t integer = 0;  // also a boolean, the bits of a real, or the position of a text or of bytes
    Count length = 0;          // of a text or of bytes
    std::string text;          // for a global, "module.name"
    std::vector<Ref> items;    // keys and values alternate if has_keys is set

    // Returns nothing unless it is an integer or a real.
    [[nodiscard]] std::optional<double> number() const;
    // Returns where a text or bytes lie, as positions of the cursor. It is empty for other kinds.
    [[nodiscard]] Range place() const {
      return {static_cast<Count>(integer), static_cast<Count>(integer) + length};
    }
  };

  // Reads through the STOP instruction. Throws if the pickle is damaged or past the limits.
  explicit Pickle(ByteCursor& cursor);

  [[nodiscard]] Ref root() const { return root_; }
  [[nodiscard]] const Value& operator[](Ref ref) const { return values_[ref]; }
  [[nodiscard]] const std::deque<Value>& values() const { return values_; }
  // Returns the value None if there is no such item.
  [[nodiscard]] const Value& item(const Value& sequence, std::size_t index) const {
    return values_[index < sequence.items.size() ? sequence.items[index] : kNone];
  }
  // Returns kNone if there is no such key.
  [[nodiscard]] Ref find(const Value& dictionary, std::string_view key) const;

 private:
  class Machine;

  std::deque<Value> values_;
  Ref root_ = kNone;
};

// These read an offset, a size or a stride, and a tuple or a torch.Size of them. Their errors name the
// tensor.
Count count_in(const Pickle::Value& value, const InputFile& file, const std::string& tensor);
Shape counts_in(const Pickle& pickle, const Pickle::Value& value, const InputFile& file,
                const std::string& tensor);

}  // namespace quantscope
