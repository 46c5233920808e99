#include "engine/io/json/json_rows.h"

#include <bit>
#include <nlohmann/json.hpp>

namespace quantscope {

void JsonRows::add(const Json& row) {
  if (rows_++ == 0) width_ = row.size();
  is_ragged_ = is_ragged_ || !row.is_array() || row.size() != width_ || width_ == 0;
  if (is_ragged_) return;
  for (const Json& value : row) {
    if (value.is_string()) {
      add_text(value.get_ref<const std::string&>());
    } else if (value.is_number_integer() && json_as<Count>(value) <= Count{INT64_MAX}) {
      add_cell(Type::whole, std::bit_cast<std::uint64_t>(value.get<std::int64_t>()));
    } else if (const std::optional<double> real = json_as<double>(value)) {
      add_cell(Type::real, std::bit_cast<std::uint64_t>(*real));
    } else if (const std::optional<std::string> bytes = json_as<std::string>(value)) {
      add_text(*bytes);
    } else {
      has_other_type_ = has_other_type_ || !value.is_null();
      add_cell(Type::empty, 0);
    }
  }
}

void JsonRows::add_cell(Type type, std::uint64_t bits) {
  types_.push_back(type);
  bits_.push_back(bits);
}

void JsonRows::add_text(const std::string& text) {
  const auto [found, is_new] = places_.try_emplace(text, texts_.size());
  if (is_new) texts_.push_back(&found->first);
  add_cell(Type::text, found->second);
}

std::string JsonRows::fault(std::size_t columns) const {
  if (is_ragged_ || (rows_ > 0 && width_ != columns)) return "each row must have a cell for each column";
  return has_other_type_ ? "a cell must be a number, text or null" : "";
}

Cell JsonRows::cell(std::size_t row, std::size_t column) const {
  const std::size_t at = row * width_ + column;
  const Type type = types_[at];
  if (type == Type::whole) return std::bit_cast<std::int64_t>(bits_[at]);
  if (type == Type::real) return std::bit_cast<double>(bits_[at]);
  return type == Type::text ? Cell(*texts_[bits_[at]]) : Cell();
}

}  // namespace quantscope
