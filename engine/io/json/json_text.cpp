#include "engine/io/json/json_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "engine/core/error.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

std::string indented_between(char open, const std::vector<std::string>& items, char close) {
  std::string text(1, open);
  for (const std::string& item : items) {
    if (&item != items.data()) text += ',';
    for (std::size_t start = 0; start < item.size();) {
      const std::size_t end = std::min(item.find('\n', start), item.size());
      text.append("\n  ").append(item, start, end - start);
      start = end + 1;
    }
  }
  return std::move(text) + (items.empty() ? "" : "\n") + close;
}

}  // namespace

std::string json_text(const std::string& text) {
  // Nearly every cell of a table is of this kind, and needs no escaping.
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; }))
    return '"' + text + '"';
  const nlohmann::json value = text;
  try {
    return value.dump();
  } catch (const nlohmann::json::type_error&) {
    throw Error("JSON cannot hold a name that is not UTF-8: " +
                value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }
}

std::string json_text(const Shape& numbers) {
  return fmt::format("[{}]", fmt::join(numbers, ","));
}

std::string json_bytes(const std::string& text) {
  try {
    return json_text(text);
  } catch (const Error&) {
    std::string hex;
    for (const char byte : text) hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    return json_object({{"hex", json_text(hex)}});
  }
}

std::string json_number(std::optional<double> number) {
  if (!number || std::isnan(*number)) return "null";
  const std::string text = fmt::format("{}", *number);
  if (std::isinf(*number)) return json_texts({text});
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string json_count(std::optional<Count> count) {
  return count ? std::to_string(*count) : "null";
}

std::string json_row(const std::vector<std::string>& items) {
  return '[' + join(items, ", ") + ']';
}

std::string json_texts(const std::vector<std::string>& texts) {
  return json_row(json_each(texts, json_bytes));
}

std::string json_lines(const std::vector<std::string>& items) {
  return indented_between('[', items, ']');
}

std::string json_object(const JsonMembers& members) {
  constexpr std::size_t kWidestLine = 200;
  std::size_t width = 0;
  const std::vector<std::string> items = json_each(members, [&](const auto& member) {
    std::string item = json_text(member.first) + ": " + member.second;
    width += item.find('\n') == std::string::npos ? item.size() : kWidestLine;
    return item;
  });
  return width < kWidestLine ? '{' + join(items, ", ") + '}' : indented_between('{', items, '}');
}

}  // namespace quantscope
