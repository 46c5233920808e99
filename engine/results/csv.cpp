#include "engine/results/csv.h"

#include <fmt/core.h>

#include <cmath>

#include "engine/core/text.h"

namespace quantscope {
namespace {

bool looks_like_formula(std::string_view text) {
  const auto starts_with_any = [](std::string_view s, std::string_view set) {
    return s.find_first_of(set) == 0;
  };
  return starts_with_any(text, "\t\r") || starts_with_any(trim(text), "=+-@");
}

}  // namespace

std::string delimited_field(const Cell& cell, char separator) {
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return std::to_string(*whole);
  if (const auto* real = std::get_if<double>(&cell)) return std::isnan(*real) ? "" : fmt::format("{}", *real);
  const auto* text = std::get_if<std::string>(&cell);
  if (text == nullptr) return {};
  std::string field = looks_like_formula(*text) ? "'" + *text : *text;
  if (field.find_first_of(std::string{separator, '"', '\r', '\n'}) == std::string::npos) return field;
  return fmt::format("\"{}\"", join(split(field, '"'), "\"\""));
}

void write_csv(const Table& table, const TextSink& sink) {
  const auto write_line = [&](const auto& cell_at) {
    std::string line;
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      if (column > 0) line += ',';
      line += delimited_field(cell_at(column), ',');
    }
    sink(line + "\r\n");
  };
  write_line([&](std::size_t column) { return Cell(table.columns[column].name); });
  for (std::size_t row = 0; row < table.rows; ++row) {
    write_line([&](std::size_t column) { return table.cell(row, column); });
  }
}

}  // namespace quantscope
