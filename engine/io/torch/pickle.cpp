#include "engine/io/torch/pickle.h"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <charconv>

#include "engine/io/limits.h"

namespace quantscope {

// The instructions are those of Python's pickletools, protocols 0 to 5.
class Pickle::Machine {
 public:
  Machine(ByteCursor& cursor, std::deque<Value>& values) : cursor_(cursor), values_(values) {
    values_.emplace_back();
  }

  Ref run() {
    for (Count done = 0; done < limits::kPickleInstructions; ++done) {
      const auto code = cursor_.next<std::uint8_t>();
      if (code == '.') return pop();
      if (!push_literal(code) && !build_container(code) && !build_object(code) && !move_values(code))
        fail(fmt::format("it has the unknown instruction {:#04x}", code));
    }
    fail(fmt::format("it has more instructions than the limit of {}", limits::kPickleInstructions));
  }

 private:
  using Kind = Value::Kind;
  static constexpr Count kLongestKeptText = 4096;  // a longer text cannot be a name

  [[noreturn]] void fail(const std::string& cause) const {
    cursor_.file().fail(fmt::format("cannot read its pickle, at byte {}: {}", cursor_.position(), cause));
  }

  void push(Value value) {
    text_bytes_ += value.text.size();
    if (values_.size() == limits::kPickleValues + reals_)
      fail(fmt::format("it has more values than the limit of {}", limits::kPickleValues));
    if (text_bytes_ > limits::kHeaderBytes)
      fail(fmt::format("it has more text than the limit of {} bytes", limits::kHeaderBytes));
    stack_.push_back(static_cast<Ref>(values_.size()));
    values_.push_back(std::move(value));
  }

  [[nodiscard]] Ref top() const {
    if (stack_.size() <= (marks_.empty() ? 0 : marks_.back())) fail("a value is missing");
    return stack_.back();
  }

  Ref pop() {
    const Ref ref = top();
    stack_.pop_back();
    return ref;
  }

  std::vector<Ref> pop_last(std::size_t count) {
    std::vector<Ref> refs(count);
    for (std::size_t i = count; i-- > 0;) refs[i] = pop();
    return refs;
  }

  std::vector<Ref> pop_marked() {
    if (marks_.empty()) fail("a mark is missing");
    std::vector<Ref> refs = pop_last(stack_.size() - marks_.back());
    marks_.pop_back();
    return refs;
  }

  std::string line() {
    std::string text;
    for (char next = cursor_.next<char>(); next != '\n'; next = cursor_.next<char>()) {
      if (text.size() < kLongestKeptText) text += next;
    }
    return text;
  }

  std::int64_t number_line() {
    const std::string text = line();
    std::int64_t number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number);
    return number;
  }

  // Each tensor brings about six small integers, so equal ones share a value to save memory.
  void push_integer(std::int64_t number) {
    Ref* known = static_cast<Count>(number) < small_integers_.size() ? &small_integers_[number] : nullptr;
    if (known != nullptr && *known != kNone) return stack_.push_back(*known);
    push({.kind = Kind::integer, .integer = number});
    if (known != nullptr) *known = stack_.back();
  }

  void push_ignored(Count bytes) {
    cursor_.skip(bytes);
    stack_.push_back(kNone);
  }

  void push_bytes(Count bytes) {
    push({.kind = Kind::bytes, .integer = static_cast<std::int64_t>(cursor_.position()), .length = bytes});
    cursor_.skip(bytes);
  }

  void push_text(Count bytes) {
    if (bytes > kLongestKeptText) return push_bytes(bytes);
    const auto position = static_cast<std::int64_t>(cursor_.position());
    push({.kind = Kind::text, .integer = position, .length = bytes, .text = cursor_.text(bytes)});
  }

  // Only scales matter, so reals beyond the most that tensors could need are dropped, and are no obstacle.
  void push_real() {
    if (reals_ == limits::kTensors) return push_ignored(sizeof(double));
    push({.kind = Kind::real,
          .integer = static_cast<std::int64_t>(__builtin_bswap64(cursor_.next<std::uint64_t>()))});
    ++reals_;
  }

  void push_long(Count bytes) {
    std::uint64_t bits = 0;
    if (bytes > sizeof bits) return push_ignored(bytes);
    cursor_.read(&bits, bytes);
    const Count unused = bytes == 0 ? 0 : 64 - 8 * bytes;
    push_integer(static_cast<std::int64_t>(bits << unused) >> unused);
  }

  bool push_literal(std::uint8_t code) {
    switch (code) {
      case 'N': push_ignored(0); break;
      case 0x88:
      case 0x89: push_integer(code == 0x88 ? 1 : 0); break;
      case 'K': push_integer(cursor_.next<std::uint8_t>()); break;
      case 'M': push_integer(cursor_.next<std::uint16_t>()); break;
      case 'J': push_integer(cursor_.next<std::int32_t>()); break;
      case 'I':
      case 'L': push_integer(number_line()); break;
      case 0x8a: push_long(cursor_.next<std::uint8_t>()); break;
      case 0x8b: push_long(cursor_.next<std::uint32_t>()); break;
      case 'G': push_real(); break;
      case 'F':
      case 'S':
      case 'V': push({.kind = code == 'F' ? Kind::other : Kind::text, .text = line()}); break;
      case 'U':
      case 0x8c: push_text(cursor_.next<std::uint8_t>()); break;
      case 'T':
      case 'X': push_text(cursor_.next<std::uint32_t>()); break;
      case 0x8d: push_text(cursor_.next<std::uint64_t>()); break;
      case 'C': push_bytes(cursor_.next<std::uint8_t>()); break;
      case 'B': push_bytes(cursor_.next<std::uint32_t>()); break;
      case 0x8e:
      case 0x96: push_bytes(cursor_.next<std::uint64_t>()); break;
      default: return false;
    }
    return true;
  }

  void add_items(const std::vector<Ref>& items, bool by_key) {
    Value& target = values_[top()];
    if (target.kind == Kind::call && target.items.empty()) target.has_keys = by_key;
    const bool fits = target.kind == Kind::call ? target.has_keys == by_key
                                                : target.kind == (by_key ? Kind::dictionary : Kind::sequence);
    if (!fits || (by_key && items.size() % 2 != 0)) fail("items are added to what cannot take them");
    target.items.insert(target.items.end(), items.begin(), items.end());
  }

  bool build_container(std::uint8_t code) {
    switch (code) {
      case ')':
      case ']':
      case 0x8f: push({.kind = Kind::sequence}); break;
      case 0x85:
      case 0x86:
      case 0x87: push({.kind = Kind::sequence, .items = pop_last(code - 0x84U)}); break;
      case 't':
      case 'l':
      case 0x91: push({.kind = Kind::sequence, .items = pop_marked()}); break;
      case '}':
      case 'd': {
        const std::vector<Ref> items = code == 'd' ? pop_marked() : std::vector<Ref>();
        push({.kind = Kind::dictionary, .has_keys = true});
        add_items(items, true);
        break;
      }
      case 'a': add_items(pop_last(1), false); break;
      case 'e':
      case 0x90: add_items(pop_marked(), false); break;
      case 's': add_items(pop_last(2), true); break;
      case 'u': add_items(pop_marked(), true); break;
      default: return false;
    }
    return true;
  }

  bool build_object(std::uint8_t code) {
    switch (code) {
      case 'c':
      case 'i': {
        const std::string module = line();
        if (code == 'i') pop_marked();
        push({.kind = Kind::global, .text = module + '.' + line()});
        if (code == 'i') push({.kind = Kind::call, .callable = pop()});
        break;
      }
      case 0x93: {
        const std::vector<Ref> parts = pop_last(2);
        push({.kind = Kind::global, .text = values_[parts[0]].text + '.' + values_[parts[1]].text});
        break;
      }
      case 'R':
      case 0x81:
      case 0x92:
      case 'o': {
        const std::vector<Ref> parts = code == 'o' ? pop_marked() : pop_last(code == 0x92 ? 3 : 2);
        if (parts.empty()) fail("a class is missing");
        push({.kind = Kind::call, .callable = parts[0], .arguments = code == 'o' ? kNone : parts[1]});
        break;
      }
      case 'b': {
        const Ref state = pop();
        if (values_[top()].kind == Kind::call) values_[top()].state = state;
        break;
      }
      case 'Q': push({.kind = Kind::persistent, .arguments = pop()}); break;
      default: return false;
    }
    return true;
  }

  // Python numbers the memo's entries in order, so a valid index cannot be far above the count of bytes read.
  void remember(Count place) {
    if (place > std::min(cursor_.position() + 256, limits::kPickleInstructions))
      fail("a place in its memo is out of range");
    if (place >= memo_.size()) memo_.resize(place + 1, kNone);
    memo_[place] = top();
  }

  void recall(Count place) {
    if (place >= memo_.size()) fail("a place in its memo is empty");
    stack_.push_back(memo_[place]);
  }

  bool move_values(std::uint8_t code) {
    switch (code) {
      case 0x80: cursor_.skip(1); break;
      case 0x95: cursor_.skip(sizeof(std::uint64_t)); break;
      case '(':
        if (marks_.size() == limits::kPickleValues)
          fail(fmt::format("it has more marks than the limit of {}", limits::kPickleValues));
        marks_.push_back(stack_.size());
        break;
      case '0':
        if (!marks_.empty() && marks_.back() == stack_.size()) {
          marks_.pop_back();
        } else {
          pop();
        }
        break;
      case '1': pop_marked(); break;
      case '2': stack_.push_back(top()); break;
      case 'q': remember(cursor_.next<std::uint8_t>()); break;
      case 'r': remember(cursor_.next<std::uint32_t>()); break;
      case 'p': remember(static_cast<Count>(number_line())); break;
      case 0x94: remember(memo_.size()); break;
      case 'h': recall(cursor_.next<std::uint8_t>()); break;
      case 'j': recall(cursor_.next<std::uint32_t>()); break;
      case 'g': recall(static_cast<Count>(number_line())); break;
      default: return false;
    }
    return true;
  }

  ByteCursor& cursor_;
  std::deque<Value>& values_;
  std::vector<Ref> stack_;
  std::vector<std::size_t> marks_;
  std::vector<Ref> memo_;
  std::array<Ref, 256> small_integers_{};
  Count text_bytes_ = 0;
  Count reals_ = 0;
};

Pickle::Pickle(ByteCursor& cursor) : root_(Machine(cursor, values_).run()) {}

Pickle::Ref Pickle::find(const Value& dictionary, std::string_view key) const {
  for (std::size_t i = 0; dictionary.has_keys && i < dictionary.items.size(); i += 2) {
    if (values_[dictionary.items[i]].text == key) return dictionary.items[i + 1];
  }
  return kNone;
}

std::optional<double> Pickle::Value::number() const {
  if (kind == Kind::real) return std::bit_cast<double>(integer);
  return kind == Kind::integer ? std::optional(static_cast<double>(integer)) : std::nullopt;
}

Count count_in(const Pickle::Value& value, const InputFile& file, const std::string& tensor) {
  if (value.kind != Pickle::Value::Kind::integer || static_cast<Count>(value.integer) > kMaxElements)
    file.fail(fmt::format("tensor '{}': an offset, a size or a stride is out of range", tensor));
  return static_cast<Count>(value.integer);
}

Shape counts_in(const Pickle& pickle, const Pickle::Value& value, const InputFile& file,
                const std::string& tensor) {
  const Pickle::Value& tuple =
      pickle[value.callable].text == "torch.Size" ? pickle.item(pickle[value.arguments], 0) : value;
  if (tuple.kind != Pickle::Value::Kind::sequence || tuple.items.size() > limits::kRank)
    file.fail(fmt::format("tensor '{}': its size and its strides must be tuples of at most {} numbers",
                          tensor, limits::kRank));
  Shape counts;
  for (const Pickle::Ref item : tuple.items) counts.push_back(count_in(pickle[item], file, tensor));
  return counts;
}

}  // namespace quantscope
