#include "engine/io/json/json_writer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

namespace quantscope {

void JsonWriter::word(std::string_view literal) {
  constexpr std::size_t kPieceBytes = 65'536;
  if (pending_.size() > kPieceBytes) flush();
  if (std::exchange(needs_comma_, true)) pending_ += ',';
  pending_ += literal;
}

void JsonWriter::open(char bracket) {
  word({&bracket, 1});
  needs_comma_ = false;
}

void JsonWriter::close(char bracket) {
  pending_ += bracket;
  needs_comma_ = true;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  word("\"");
  pending_.append(name).append("\":");
  needs_comma_ = false;
  return *this;
}

void JsonWriter::members(const Json& object) {
  if (object.empty()) return;
  if (on_path) show_paths(object);
  const std::string spelled = object.dump();
  word(std::string_view(spelled).substr(1, spelled.size() - 2));
}

void JsonWriter::show_paths(const Json& json) const {
  if (const std::optional<std::string> found = json_as<std::string>(json)) {
    if (found->find('/') != std::string::npos) on_path(*found);
  } else if (json.is_structured()) {
    for (const Json& part : json) show_paths(part);
  }
}

void JsonWriter::text(const std::string& value) {
  if (on_path && value.find('/') != std::string::npos) on_path(value);
  const auto is_plain = [](unsigned char byte) {
    return byte >= ' ' && byte < 0x7F && byte != '"' && byte != '\\';
  };
  if (!std::ranges::all_of(value, is_plain)) return word(json_bytes(value).dump());
  word("\"");
  pending_.append(value).push_back('"');
}

void JsonWriter::number(double value) {
  if (!std::isfinite(value))
    return word(std::isnan(value) ? "null" : value > 0 ? R"(["inf"])" : R"(["-inf"])");
  std::array<char, 32> digits{};
  const std::string_view spelled(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
  word(spelled);
  // Without a fraction, it would be read back as a whole number.
  if (std::ranges::none_of(spelled, [](char c) { return c == '.' || c == 'e'; })) pending_ += ".0";
}

void JsonWriter::whole(std::int64_t value) {
  std::array<char, 24> digits{};
  word({digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr});
}

void JsonWriter::row(const Table& table, std::size_t index) {
  open('[');
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    const Cell cell = table.cell(index, column);
    if (const auto* words = std::get_if<std::string>(&cell)) {
      text(*words);
    } else if (const auto* count = std::get_if<std::int64_t>(&cell)) {
      whole(*count);
    } else {
      number(number_in(cell).value_or(NAN));
    }
  }
  close(']');
}

void JsonWriter::flush() {
  sink_(pending_);
  pending_.clear();
}

}  // namespace quantscope
