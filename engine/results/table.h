// A result as rows and columns. Cells are made on demand, so a table is cheap to build and to copy.
#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/core/count.h"

namespace quantscope {

using Cell = std::variant<std::monostate, std::int64_t, double, std::string>;

inline Cell count_cell(Count value) {
  return static_cast<std::int64_t>(value);
}

// Seeds take all 64 bits.
inline Cell seed_cell(std::uint64_t seed) {
  return seed >> 63U == 0 ? count_cell(seed) : Cell(std::to_string(seed));
}

inline Cell optional_cell(const std::optional<double>& value) {
  return value ? Cell(*value) : Cell();
}

// NaN gives an empty cell.
inline Cell defined_cell(double value) {
  return std::isnan(value) ? Cell() : Cell(value);
}

// The double whose shortest spelling is that of the float: 0.1, not 0.10000000149011612.
Cell float_cell(float value);
std::optional<double> number_in(const Cell& cell);

struct Column {
  enum class Style : std::uint8_t {
    text,
    count,
    bytes,
    decibels,
    share,
    small_share,
    per_cent,
    ratio,
    cosine,
    seconds,
    number
  };

  std::string name;   // in CSV
  std::string title;  // in the window
  Style style = Style::text;
  std::string help;
  bool detail = false;   // the first to go where space is short
  bool is_idle = false;  // it says nothing of this result, so aligned text leaves it out and CSV keeps it
};

// Rounded for reading. CSV does not use it.
std::string display_text(const Cell& cell, Column::Style style);

struct Table {
  std::vector<Column> columns;
  std::size_t rows = 0;
  std::function<Cell(std::size_t row, std::size_t column)> cell;

  [[nodiscard]] std::optional<std::size_t> find_column(std::string_view name) const;
  // These give an empty cell, NaN or no text where there is no such column, or the cell is of another type.
  [[nodiscard]] Cell at(std::size_t row, std::string_view column) const;
  [[nodiscard]] double number(std::size_t row, std::string_view column) const;
  [[nodiscard]] std::string text(std::size_t row, std::string_view column) const;
};

template <class Row>
struct Field {
  Column column;
  std::function<Cell(const Row&)> value;
};

template <class Row>
Table make_table(std::vector<Row> rows, std::vector<Field<Row>> fields) {
  Table table;
  table.rows = rows.size();
  for (const Field<Row>& field : fields) table.columns.push_back(field.column);
  table.cell = [shared = std::make_shared<const std::vector<Row>>(std::move(rows)),
                fields = std::move(fields)](std::size_t row, std::size_t column) {
    return fields[column].value((*shared)[row]);
  };
  return table;
}

}  // namespace quantscope
