// Writing JSON. Lists and objects are made from the text of their parts.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/core/tensor_info.h"

namespace quantscope {

// In quotes. Throws when it is not UTF-8.
std::string json_text(const std::string& text);
std::string json_text(const Shape& numbers);
// The same, but what is not UTF-8 becomes {"hex": "…"}, which JsonValue::bytes() reads.
std::string json_bytes(const std::string& text);
// Always with a point or an exponent. Infinities are ["inf"] and ["-inf"], and NaN is null.
std::string json_number(std::optional<double> number);
std::string json_count(std::optional<Count> count);
inline std::string json_truth(bool truth) {
  return truth ? "true" : "false";
}

// On one line.
std::string json_row(const std::vector<std::string>& items);
std::string json_texts(const std::vector<std::string>& texts);
// With a line for each item.
std::string json_lines(const std::vector<std::string>& items);
using JsonMembers = std::vector<std::pair<std::string, std::string>>;
std::string json_object(const JsonMembers& members);

template <class Items, class Write>
std::vector<std::string> json_each(const Items& items, const Write& write) {
  std::vector<std::string> written;
  written.reserve(items.size());
  for (const auto& item : items) written.push_back(write(item));
  return written;
}

}  // namespace quantscope
