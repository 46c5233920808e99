// JSON within the limits, without its library's heavy header.
#pragma once

#include <functional>
#include <memory>

#include "engine/core/tensor_info.h"
#include "engine/io/input_file.h"
#include "engine/io/limits.h"

namespace quantscope {

// Each accessor gives nothing where the value is of another type.
class JsonValue {
 public:
  // Errors name the file.
  static JsonValue parse_object(const std::string& text, const InputFile& file,
                                Count most_values = limits::kJsonValues);

  // Null where there is no such member.
  [[nodiscard]] JsonValue operator[](const char* key) const;
  [[nodiscard]] bool is_null() const;
  [[nodiscard]] std::optional<std::string> text() const;
  [[nodiscard]] std::optional<bool> truth() const;
  [[nodiscard]] std::optional<Count> count() const;
  [[nodiscard]] std::optional<std::int64_t> whole() const;
  // These two read what json_number() and json_bytes() write.
  [[nodiscard]] std::optional<double> number() const;
  [[nodiscard]] std::optional<std::string> bytes() const;
  [[nodiscard]] std::optional<std::vector<JsonValue>> list() const;
  [[nodiscard]] std::optional<std::vector<std::pair<std::string, JsonValue>>> members() const;
  // An object, written out again.
  [[nodiscard]] std::string source_without(const char* key) const;

 private:
  explicit JsonValue(std::shared_ptr<const void> node) : node_(std::move(node)) {}

  std::shared_ptr<const void> node_;  // keeps the whole tree alive
};

std::string read_json_text(const InputFile& file);

// Throws unless this is the version, or an earlier one, of such a file that this program writes.
void require_version(const InputFile& file, std::string_view kind, std::optional<Count> found, Count newest);

// The fields of an object in one of our own files. One that is missing or of another type is damage.
class JsonFields {
 public:
  JsonFields(JsonValue object, const InputFile& file, std::string subject)
      : object_(std::move(object)), file_(file), subject_(std::move(subject)) {}

  [[nodiscard]] bool has(const char* key) const { return !object_[key].is_null(); }
  [[nodiscard]] std::vector<std::string> keys() const;
  [[nodiscard]] std::string text(const char* key) const;
  [[nodiscard]] std::vector<std::string> texts(const char* key) const;
  [[nodiscard]] bool truth(const char* key) const;
  [[nodiscard]] double number(const char* key) const;
  [[nodiscard]] std::vector<double> numbers(const char* key) const;
  [[nodiscard]] std::optional<double> optional_number(const char* key) const;
  [[nodiscard]] std::optional<Count> optional_count(const char* key) const;
  // An index into so many things.
  [[nodiscard]] std::size_t place(const char* key, std::size_t size) const;
  [[nodiscard]] JsonFields object(const char* key) const;
  [[nodiscard]] std::vector<JsonFields> objects(const char* key) const;
  // At least one.
  [[nodiscard]] std::vector<JsonFields> some_objects(const char* key) const;
  [[nodiscard]] Count count(const char* key) const;
  [[nodiscard]] Shape shape(const char* key) const;
  [[nodiscard]] std::vector<JsonValue> list(const char* key) const;
  // An axis of a tensor of that shape.
  [[nodiscard]] int axis(const char* key, const Shape& shape) const;
  // What the action throws is this object's damage.
  void check(const std::function<void()>& action) const;
  [[noreturn]] void reject(const std::string& cause) const;

 private:
  template <class T>
  T required(std::optional<T> value, const char* key, const char* expected) const;

  JsonValue object_;
  const InputFile& file_;
  std::string subject_;
};

}  // namespace quantscope
