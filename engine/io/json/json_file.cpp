#include "engine/io/json/json_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <istream>
#include <map>
#include <nlohmann/json.hpp>

#include "engine/core/error.h"

namespace quantscope {
namespace {

// Builds the tree from the parser's events. Json::parse has no limits, and is quadratic in an object's
// members.
class BoundedJsonBuilder final : public nlohmann::json_sax<Json> {
 public:
  BoundedJsonBuilder(const InputFile& file, Count text_bytes, Count most_values, const JsonTaker& take)
      : file_(file), text_bytes_(text_bytes), most_values_(most_values), take_(take) {}

  Json take_root() { return std::move(open_.front().front()); }

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(std::int64_t value) override { return add(value); }
  bool number_unsigned(std::uint64_t value) override { return add(value); }
  bool number_float(double value, const std::string& /*text*/) override { return add(value); }
  bool string(std::string& text) override { return add(text); }
  bool binary(binary_t& /*value*/) override { return add(nullptr); }
  bool key(std::string& text) override {
    open_.back().emplace_back(text);
    return true;
  }
  bool start_object(std::size_t /*size*/) override { return open(true); }
  bool start_array(std::size_t /*size*/) override { return open(false); }
  bool end_array() override { return close(std::move(open_.back())); }
  bool end_object() override {
    std::map<std::string, Json> members;  // of a repeated key, the last value is kept
    Json::array_t& items = open_.back();
    for (std::size_t i = 0; i < items.size(); i += 2)
      members[items[i].get_ref<const std::string&>()] = std::move(items[i + 1]);
    return close(Json::object_t(std::move_iterator(members.begin()), std::move_iterator(members.end())));
  }
  bool parse_error(std::size_t byte, const std::string& /*token*/, const Json::exception& failure) override {
    if (dynamic_cast<const Json::out_of_range*>(&failure) != nullptr)
      file_.fail("a number in the JSON overflows");
    file_.fail(fmt::format("not valid UTF-8 JSON, at byte {}{}", byte,
                           byte > text_bytes_ ? ": it is cut short" : ""));
  }

 private:
  bool add(Json value) {
    if (++values_ > most_values_)
      file_.fail(fmt::format("the JSON has more values than the limit of {}", most_values_));
    open_.back().push_back(std::move(value));
    return true;
  }
  bool open(bool is_object) {
    if (open_.size() > limits::kNesting)
      file_.fail(fmt::format("the JSON is nested deeper than the limit of {}", limits::kNesting));
    const std::size_t outer_path = path_.size();
    if (take_ && !levels_.empty()) {
      const auto* key =
          levels_.back().is_object ? open_.back().back().get_ptr<const std::string*>() : nullptr;
      // A key cannot pass for an item, or for several steps.
      path_ += '/';
      path_ += key == nullptr ? "#" : key->find_first_of("/#") == std::string::npos ? key->c_str() : "?";
    }
    levels_.push_back({is_object, outer_path});
    add(nullptr);  // close() replaces it
    open_.emplace_back();
    return true;
  }
  bool close(Json container) {
    const bool is_taken = take_ && take_(path_, container);
    path_.resize(levels_.back().outer_path);
    levels_.pop_back();
    open_.pop_back();
    open_.back().back() = std::move(container);
    if (is_taken && !levels_.empty() && !levels_.back().is_object) open_.back().pop_back();
    return true;
  }

  const InputFile& file_;
  Count text_bytes_;
  Count most_values_;
  const JsonTaker& take_;
  Count values_ = 0;
  struct Level {
    bool is_object;
    std::size_t outer_path;  // The length of path_ outside this container.
  };
  std::vector<Level> levels_;  // One for each unfinished container.
  std::string path_;
  // The document, then the items of each unfinished container. In an object, keys and values alternate.
  std::vector<Json::array_t> open_ = std::vector<Json::array_t>(1);
};

template <class Text>
Json parse_object(Text& text, Count bytes, const InputFile& file, Count most_values, const JsonTaker& take) {
  BoundedJsonBuilder builder(file, bytes, most_values, take);
  Json::sax_parse(text, &builder, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  Json root = builder.take_root();
  if (!root.is_object()) file.fail("the JSON is not an object");
  return root;
}

// Presents a file that is already open as a stream.
class FileBuffer final : public std::streambuf {
 public:
  explicit FileBuffer(const InputFile& file) : file_(file) {}

 protected:
  int_type underflow() override {
    constexpr Count kPiece = Count{1} << 16U;
    if (next_ == file_.size()) return traits_type::eof();
    piece_ = file_.read_text({next_, std::min(next_ + kPiece, file_.size())});
    next_ += piece_.size();
    setg(piece_.data(), piece_.data(), piece_.data() + piece_.size());
    return traits_type::to_int_type(piece_.front());
  }

 private:
  const InputFile& file_;
  Count next_ = 0;
  std::string piece_;
};

// The library checks the encoding only when it writes a string, which is slow, so ASCII is accepted first.
bool is_utf8(const std::string& text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return true;
  try {
    return !Json(text).dump().empty();
  } catch (const Json::type_error&) {
    return false;
  }
}

}  // namespace

std::string read_json_text(const InputFile& file) {
  if (file.size() > limits::kHeaderBytes)
    file.fail(fmt::format("too large: the limit for JSON is {} bytes", limits::kHeaderBytes));
  return file.read_text({0, file.size()});
}

Json parse_json_object(const std::string& text, const InputFile& file, Count most_values) {
  return parse_object(text, text.size(), file, most_values, {});
}

Json parse_large_json_object(const InputFile& file, Count most_values, const JsonTaker& take) {
  FileBuffer buffer(file);
  std::istream text(&buffer);
  return parse_object(text, file.size(), file, most_values, take);
}

const Json& json_member(const Json& object, const std::string& key) {
  static const Json null;
  const auto found = object.find(key);
  return found != object.end() ? *found : null;
}

template <>
std::optional<bool> json_as(const Json& value) {
  return value.is_boolean() ? std::optional(value.get<bool>()) : std::nullopt;
}

template <>
std::optional<Count> json_as(const Json& value) {
  return value.is_number_unsigned() ? std::optional(value.get<Count>()) : std::nullopt;
}

template <>
std::optional<double> json_as(const Json& value) {
  if (value.is_number()) return value.get<double>();
  if (!value.is_array() || value.size() != 1 || (value[0] != "inf" && value[0] != "-inf"))
    return std::nullopt;
  return value[0] == "inf" ? HUGE_VAL : -HUGE_VAL;
}

template <>
std::optional<std::string> json_as(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  const auto* hex = json_member(value, "hex").get_ptr<const std::string*>();
  if (hex == nullptr || hex->size() % 2 != 0 ||
      hex->find_first_not_of("0123456789abcdef") != std::string::npos)
    return std::nullopt;
  std::string decoded;
  for (std::size_t i = 0; i < hex->size(); i += 2)
    decoded += static_cast<char>(std::stoi(hex->substr(i, 2), nullptr, 16));
  return decoded;
}

Json json_name(const std::string& name) {
  if (is_utf8(name)) return name;
  throw Error("JSON cannot hold a name that is not UTF-8: " +
              Json(name).dump(-1, ' ', false, Json::error_handler_t::replace));
}

Json json_bytes(const std::string& text) {
  if (is_utf8(text)) return text;
  std::string hex;
  for (const char byte : text) hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return {{"hex", hex}};
}

Json json_number(std::optional<double> number) {
  if (!number || std::isnan(*number)) return nullptr;
  return std::isinf(*number) ? Json::array({*number > 0 ? "inf" : "-inf"}) : Json(*number);
}

Json json_count(std::optional<Count> count) {
  return count ? Json(*count) : Json();
}

void require_version(const InputFile& file, std::string_view kind, std::optional<Count> found, Count newest) {
  const Count version = found.value_or(0);
  if (version == 0) file.fail(fmt::format("damaged: this {} has no valid version", kind));
  if (version > newest) {
    file.fail(fmt::format("this {} is of version {}, and this program reads up to {}; use a newer QuantScope",
                          kind, version, newest));
  }
}

}  // namespace quantscope
