#include "engine/io/json/json_fields.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/core/error.h"

namespace quantscope {
namespace {

// How an error describes each type that get() reads.
template <class T>
constexpr const char* kJsonTypeWords = nullptr;
template <>
constexpr const char* kJsonTypeWords<bool> = "true or false";
template <>
constexpr const char* kJsonTypeWords<Count> = "a whole number";
template <>
constexpr const char* kJsonTypeWords<double> = "a number";
template <>
constexpr const char* kJsonTypeWords<std::string> = "text";
template <>
constexpr const char* kJsonTypeWords<std::vector<Count>> = "whole numbers";
template <>
constexpr const char* kJsonTypeWords<std::vector<double>> = "a list of numbers";
template <>
constexpr const char* kJsonTypeWords<std::vector<std::string>> = "a list of texts";

}  // namespace

template <class T>
T JsonFields::get(const std::string& key) const {
  const auto required = [&](auto value) {
    require(value.has_value(), key, kJsonTypeWords<T>);
    return std::move(*value);
  };
  if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    return required(json_as<T>(json_member(object_, key)));
  } else {
    return json_each(list(key),
                     [&](const Json& item) { return required(json_as<typename T::value_type>(item)); });
  }
}

template bool JsonFields::get(const std::string&) const;
template Count JsonFields::get(const std::string&) const;
template double JsonFields::get(const std::string&) const;
template std::string JsonFields::get(const std::string&) const;
template std::vector<Count> JsonFields::get(const std::string&) const;
template std::vector<double> JsonFields::get(const std::string&) const;
template std::vector<std::string> JsonFields::get(const std::string&) const;

bool JsonFields::has(const std::string& key) const {
  return !json_member(object_, key).is_null();
}

std::size_t JsonFields::index(const std::string& key, std::size_t size) const {
  const auto found = get<Count>(key);
  require(found < size, key, fmt::format("below {}", size));
  return found;
}

int JsonFields::axis(const std::string& key, const Shape& shape) const {
  const auto found = get<Count>(key);
  if (found >= std::max<Count>(shape.size(), 1))
    reject(fmt::format("shape {} has no axis {}", shape_text(shape), found));
  return static_cast<int>(found);
}

const Json& JsonFields::list(const std::string& key) const {
  const Json& found = json_member(object_, key);
  require(found.is_array(), key, "a list");
  return found;
}

JsonFields JsonFields::object(const std::string& key) const {
  const Json& found = json_member(object_, key);
  require(found.is_object(), key, "an object");
  return {found, file_, fmt::format("{} of {}", key, subject_)};
}

std::vector<JsonFields> JsonFields::objects(const std::string& key) const {
  std::vector<JsonFields> found;
  for (const Json& item : list(key))
    found.emplace_back(item, file_, fmt::format("{}[{}] of {}", key, found.size(), subject_));
  return found;
}

std::vector<JsonFields> JsonFields::nonempty_objects(const std::string& key) const {
  if (list(key).empty()) reject(fmt::format("its {} must not be empty", key));
  return objects(key);
}

void JsonFields::check(const std::function<void()>& action) const {
  try {
    action();
  } catch (const Error& failure) {
    reject(failure.what());
  }
}

void JsonFields::reject(const std::string& cause) const {
  file_.fail(fmt::format("damaged: {}: {}", subject_, cause));
}

void JsonFields::require(bool holds, const std::string& key, std::string_view expected) const {
  if (!holds) reject(fmt::format("its {} must be {}", key, expected));
}

}  // namespace quantscope
