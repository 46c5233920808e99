#include "engine/results/table.h"

#include <fmt/core.h>

#include <cmath>

#include "engine/core/text.h"

namespace quantscope {

Cell float_cell(float value) {
  return parse_finite(fmt::format("{}", value)).value_or(static_cast<double>(value));
}

std::optional<double> number_in(const Cell& cell) {
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&cell)) return *real;
  return std::nullopt;
}

std::string display_text(const Cell& cell, Column::Style style) {
  if (const auto* text = std::get_if<std::string>(&cell)) return printable(*text);
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) {
    if (*whole < 0) return std::to_string(*whole);
    const auto count = static_cast<Count>(*whole);
    return style == Column::Style::bytes ? short_bytes(count) : with_thousands(count);
  }
  const auto* real = std::get_if<double>(&cell);
  if (real == nullptr) return {};
  switch (style) {
    case Column::Style::decibels: return fmt::format("{:.2f}", *real);
    case Column::Style::share: return percent(*real);
    case Column::Style::per_cent: return fmt::format("{:.1f} %", *real);
    case Column::Style::small_share: return fmt::format("{:.3f} %", 100 * *real);
    case Column::Style::ratio: return fmt::format("{:.3f}", *real);
    case Column::Style::cosine: return fmt::format("{:.6f}", *real);
    case Column::Style::seconds:
      if (*real < 1e-3) return fmt::format("{:.2f} µs", *real * 1e6);
      return fmt::format("{:.2f} ms", *real * 1e3);
    default: return fmt::format("{:.4g}", *real);
  }
}

std::optional<std::size_t> Table::find_column(std::string_view name) const {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].name == name) return i;
  }
  return std::nullopt;
}

Cell Table::at(std::size_t row, std::string_view column) const {
  const std::optional<std::size_t> place = find_column(column);
  return place ? cell(row, *place) : Cell();
}

double Table::number(std::size_t row, std::string_view column) const {
  return number_in(at(row, column)).value_or(NAN);
}

std::string Table::text(std::size_t row, std::string_view column) const {
  const Cell found = at(row, column);
  return std::holds_alternative<std::string>(found) ? std::get<std::string>(found) : "";
}

}  // namespace quantscope
