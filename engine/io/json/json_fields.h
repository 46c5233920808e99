#pragma once

#include <functional>

#include "engine/core/tensor_info.h"
#include "engine/io/json/json_file.h"

namespace quantscope {

// Reads the members of an object in one of our own files. If a member is missing or of another type, it
// throws an error that calls the file damaged and names the member. The object and the file must outlive the
// reader.
class JsonFields {
 public:
  // `subject` names the object in errors, such as "the plan".
  JsonFields(const Json& object, const InputFile& file, std::string subject)
      : object_(object), file_(file), subject_(std::move(subject)) {}
  JsonFields(Json&& object, const InputFile& file, std::string subject) = delete;

  [[nodiscard]] const Json& json() const { return object_; }
  // A member that is null counts as absent.
  [[nodiscard]] bool has(const std::string& key) const;
  // T is bool, Count, double, std::string, or a vector of one of the last three.
  template <class T>
  [[nodiscard]] T get(const std::string& key) const;
  template <class T>
  [[nodiscard]] std::optional<T> optional(const std::string& key) const {
    return has(key) ? std::optional(get<T>(key)) : std::nullopt;
  }
  // Returns a whole number below `size`.
  [[nodiscard]] std::size_t index(const std::string& key, std::size_t size) const;
  // Returns an axis of a tensor of that shape.
  [[nodiscard]] int axis(const std::string& key, const Shape& shape) const;
  [[nodiscard]] const Json& list(const std::string& key) const;
  [[nodiscard]] JsonFields object(const std::string& key) const;
  [[nodiscard]] std::vector<JsonFields> objects(const std::string& key) const;
  [[nodiscard]] std::vector<JsonFields> nonempty_objects(const std::string& key) const;

  // Runs the action, and reports an Error from it as damage to this object.
  void check(const std::function<void()>& action) const;
  [[noreturn]] void reject(const std::string& cause) const;

 private:
  void require(bool holds, const std::string& key, std::string_view expected) const;

  const Json& object_;
  const InputFile& file_;
  std::string subject_;
};

}  // namespace quantscope
