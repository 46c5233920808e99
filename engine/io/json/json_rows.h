// The rows of a table that is read from JSON, in about as many bytes as their text had.
#pragma once

#include <deque>
#include <string>
#include <unordered_map>

#include "engine/io/json/json_file.h"
#include "engine/results/table.h"

namespace quantscope {

class JsonRows {
 public:
  JsonRows() = default;
  JsonRows(const JsonRows&) = delete;
  JsonRows& operator=(const JsonRows&) = delete;

  // Appends a row as JsonWriter::row() writes it. Anything else is recorded as a fault.
  void add(const Json& row);

  [[nodiscard]] std::size_t rows() const { return rows_; }
  // Returns why these are not the rows of a table of that many columns, or an empty string.
  [[nodiscard]] std::string fault(std::size_t columns) const;
  // There must be no fault.
  [[nodiscard]] Cell cell(std::size_t row, std::size_t column) const;

 private:
  enum class Type : std::uint8_t { empty, whole, real, text };

  void add_cell(Type type, std::uint64_t bits);
  void add_text(const std::string& text);

  std::size_t rows_ = 0;
  std::size_t width_ = 0;
  bool is_ragged_ = false;
  bool has_other_type_ = false;
  std::deque<Type> types_;
  std::deque<std::uint64_t> bits_;  // A number's bits, or a place in texts_.
  // Most texts, such as a format's name, repeat in many rows, so each is kept once.
  std::unordered_map<std::string, std::uint64_t> places_;
  std::deque<const std::string*> texts_;
};

}  // namespace quantscope
