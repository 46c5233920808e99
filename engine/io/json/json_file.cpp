#include "engine/io/json/json_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/core/error.h"

namespace quantscope {
namespace {

// Only looks for what would make the tree too large. The parser proper reports all else.
class JsonSizeCheck final : public nlohmann::json_sax<nlohmann::json> {
 public:
  JsonSizeCheck(const InputFile& file, Count most_values) : file_(file), most_values_(most_values) {}

  bool start_object(std::size_t size) override { return start_array(size); }
  bool start_array(std::size_t /*size*/) override {
    if (++depth_ > limits::kNesting)
      file_.fail(fmt::format("the JSON is nested deeper than the limit of {}", limits::kNesting));
    return null();
  }
  bool end_object() override { return end_array(); }
  bool end_array() override { return depth_-- > 0; }
  bool null() override {
    if (++values_ > most_values_)
      file_.fail(fmt::format("the JSON has more values than the limit of {}", most_values_));
    return true;
  }
  bool key(std::string& /*text*/) override { return true; }
  bool string(std::string& /*text*/) override { return null(); }
  bool boolean(bool /*value*/) override { return null(); }
  bool binary(binary_t& /*value*/) override { return null(); }
  bool number_integer(std::int64_t /*value*/) override { return null(); }
  bool number_unsigned(std::uint64_t /*value*/) override { return null(); }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return null(); }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*failure*/) override {
    return false;
  }

 private:
  const InputFile& file_;
  Count most_values_;
  Count depth_ = 0;
  Count values_ = 0;
};

const nlohmann::json& json_at(const std::shared_ptr<const void>& node) {
  static const nlohmann::json null;
  return node ? *static_cast<const nlohmann::json*>(node.get()) : null;
}

}  // namespace

std::string read_json_text(const InputFile& file) {
  if (file.size() > limits::kHeaderBytes)
    file.fail(fmt::format("too large: the limit for JSON is {} bytes", limits::kHeaderBytes));
  return file.read_text({0, file.size()});
}

JsonValue JsonValue::parse_object(const std::string& text, const InputFile& file, Count most_values) {
  JsonSizeCheck check(file, most_values);
  nlohmann::json::sax_parse(text, &check, nlohmann::json::input_format_t::json, true,
                            /*ignore_comments=*/true);
  try {
    nlohmann::json parsed = nlohmann::json::parse(text, nullptr, true, /*ignore_comments=*/true);
    if (!parsed.is_object()) file.fail("the JSON is not an object");
    return JsonValue(std::make_shared<const nlohmann::json>(std::move(parsed)));
  } catch (const nlohmann::json::parse_error& failure) {
    file.fail(fmt::format("not valid UTF-8 JSON, at byte {}{}", failure.byte,
                          failure.byte > text.size() ? ": it is cut short" : ""));
  } catch (const nlohmann::json::out_of_range&) {
    file.fail("a number in the JSON overflows");
  }
}

JsonValue JsonValue::operator[](const char* key) const {
  const auto found = json_at(node_).find(key);
  return JsonValue(found != json_at(node_).end() ? std::shared_ptr<const void>(node_, &*found) : nullptr);
}

bool JsonValue::is_null() const {
  return json_at(node_).is_null();
}

std::optional<std::string> JsonValue::text() const {
  return json_at(node_).is_string() ? std::optional(json_at(node_).get<std::string>()) : std::nullopt;
}

std::optional<bool> JsonValue::truth() const {
  return json_at(node_).is_boolean() ? std::optional(json_at(node_).get<bool>()) : std::nullopt;
}

std::optional<Count> JsonValue::count() const {
  return json_at(node_).is_number_unsigned() ? std::optional(json_at(node_).get<Count>()) : std::nullopt;
}

std::optional<std::int64_t> JsonValue::whole() const {
  if (!json_at(node_).is_number_integer() || count() > Count{INT64_MAX}) return std::nullopt;
  return json_at(node_).get<std::int64_t>();
}

std::optional<double> JsonValue::number() const {
  const nlohmann::json& value = json_at(node_);
  if (value.is_number()) return value.get<double>();
  if (!value.is_array() || value.size() != 1 || (value[0] != "inf" && value[0] != "-inf"))
    return std::nullopt;
  return value[0] == "inf" ? HUGE_VAL : -HUGE_VAL;
}

std::optional<std::string> JsonValue::bytes() const {
  const std::optional<std::string> hex = (*this)["hex"].text();
  if (!hex) return text();
  if (hex->size() % 2 != 0 || hex->find_first_not_of("0123456789abcdef") != std::string::npos)
    return std::nullopt;
  std::string decoded;
  for (std::size_t i = 0; i < hex->size(); i += 2)
    decoded += static_cast<char>(std::stoi(hex->substr(i, 2), nullptr, 16));
  return decoded;
}

std::optional<std::vector<JsonValue>> JsonValue::list() const {
  if (!json_at(node_).is_array()) return std::nullopt;
  std::vector<JsonValue> items;
  for (const nlohmann::json& item : json_at(node_)) items.push_back(JsonValue({node_, &item}));
  return items;
}

std::optional<std::vector<std::pair<std::string, JsonValue>>> JsonValue::members() const {
  if (!json_at(node_).is_object()) return std::nullopt;
  std::vector<std::pair<std::string, JsonValue>> found;
  for (const auto& [key, value] : json_at(node_).items()) found.emplace_back(key, JsonValue({node_, &value}));
  return found;
}

std::string JsonValue::source_without(const char* key) const {
  nlohmann::json rest = json_at(node_);
  rest.erase(key);
  return rest.dump(2) + '\n';
}

void require_version(const InputFile& file, std::string_view kind, std::optional<Count> found, Count newest) {
  const Count version = found.value_or(0);
  if (version == 0) file.fail(fmt::format("damaged: this {} has no valid version", kind));
  if (version > newest) {
    file.fail(fmt::format("this {} is of version {}, and this program reads up to {}; use a newer QuantScope",
                          kind, version, newest));
  }
}

template <class T>
T JsonFields::required(std::optional<T> value, const char* key, const char* expected) const {
  if (!value) reject(fmt::format("its {} must be {}", key, expected));
  return std::move(*value);
}

std::string JsonFields::text(const char* key) const {
  return required(object_[key].bytes(), key, "text");
}

std::vector<std::string> JsonFields::keys() const {
  std::vector<std::string> found;
  for (const auto& member : required(object_.members(), "value", "an object")) found.push_back(member.first);
  return found;
}

std::vector<std::string> JsonFields::texts(const char* key) const {
  std::vector<std::string> found;
  for (const JsonValue& item : list(key)) found.push_back(required(item.bytes(), key, "a list of texts"));
  return found;
}

bool JsonFields::truth(const char* key) const {
  return required(object_[key].truth(), key, "true or false");
}

double JsonFields::number(const char* key) const {
  return required(object_[key].number(), key, "a number");
}

std::vector<double> JsonFields::numbers(const char* key) const {
  std::vector<double> found;
  for (const JsonValue& item : list(key)) found.push_back(required(item.number(), key, "a list of numbers"));
  return found;
}

std::optional<double> JsonFields::optional_number(const char* key) const {
  return has(key) ? std::optional(number(key)) : std::nullopt;
}

std::optional<Count> JsonFields::optional_count(const char* key) const {
  return has(key) ? std::optional(count(key)) : std::nullopt;
}

std::size_t JsonFields::place(const char* key, std::size_t size) const {
  if (count(key) >= size) reject(fmt::format("its {} must be below {}", key, size));
  return count(key);
}

JsonFields JsonFields::object(const char* key) const {
  required(object_[key].members(), key, "an object");
  return {object_[key], file_, fmt::format("{} of {}", key, subject_)};
}

std::vector<JsonFields> JsonFields::objects(const char* key) const {
  std::vector<JsonFields> found;
  for (const JsonValue& item : list(key))
    found.emplace_back(item, file_, fmt::format("{}[{}] of {}", key, found.size(), subject_));
  return found;
}

std::vector<JsonFields> JsonFields::some_objects(const char* key) const {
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

Count JsonFields::count(const char* key) const {
  return required(object_[key].count(), key, "a whole number");
}

std::vector<JsonValue> JsonFields::list(const char* key) const {
  return required(object_[key].list(), key, "a list");
}

Shape JsonFields::shape(const char* key) const {
  Shape extents;
  for (const JsonValue& extent : list(key)) extents.push_back(required(extent.count(), key, "whole numbers"));
  return extents;
}

int JsonFields::axis(const char* key, const Shape& shape) const {
  const Count found = count(key);
  if (found >= std::max<Count>(shape.size(), 1))
    reject(fmt::format("shape {} has no axis {}", shape_text(shape), found));
  return static_cast<int>(found);
}

void JsonFields::reject(const std::string& cause) const {
  file_.fail(fmt::format("damaged: {}: {}", subject_, cause));
}

}  // namespace quantscope
