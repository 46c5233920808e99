#include "engine/workspace/table_json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/analyses/columns.h"
#include "engine/core/error.h"
#include "engine/io/json/json_fields.h"

namespace quantscope {
namespace {

Json cell_json(const Cell& cell) {
  if (const auto* text = std::get_if<std::string>(&cell)) return json_bytes(*text);
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return *whole;
  return json_number(number_in(cell));
}

Cell read_cell(const Json& value, const JsonFields& table) {
  if (value.is_number_integer() && json_as<Count>(value) <= Count{INT64_MAX})
    return value.get<std::int64_t>();
  if (const std::optional<double> real = json_as<double>(value)) return *real;
  if (std::optional<std::string> text = json_as<std::string>(value)) return std::move(*text);
  if (!value.is_null()) table.reject("a cell must be a number, text or null");
  return {};
}

}  // namespace

Json table_json(const SavedTable& saved, const std::stop_token& stop) {
  const Table& table = saved.table;
  Words names;
  Words details;
  for (const Column& column : table.columns) {
    names.push_back(column.name);
    if (column.detail) details.push_back(column.name);
  }
  Json::array_t rows(table.rows);
  for (std::size_t row = 0; row < table.rows; ++row) {
    if (stop.stop_requested()) throw Cancelled();
    Json::array_t cells(names.size());
    for (std::size_t column = 0; column < cells.size(); ++column)
      cells[column] = cell_json(table.cell(row, column));
    rows[row] = std::move(cells);
  }
  return {{"name", saved.name},
          {"command", json_each(saved.command, json_bytes)},
          {"columns", json_each(names, json_bytes)},
          {"lesser_columns", json_each(details, json_bytes)},
          {"rows", std::move(rows)}};
}

SavedTable read_table(const JsonFields& fields) {
  SavedTable saved{fields.get<std::string>("name"), fields.get<Words>("command")};
  if (saved.command.empty()) fields.reject("its command is empty");
  const Words details = fields.get<Words>("lesser_columns");
  for (const std::string& name : fields.get<Words>("columns")) {
    Column& column = saved.table.columns.emplace_back(find_column(name).value_or(Column{name, name}));
    column.detail = std::ranges::count(details, name) > 0;
  }

  const std::size_t width = saved.table.columns.size();
  const Json& rows = fields.list("rows");
  const auto cells = std::make_shared<std::vector<Cell>>();
  for (const Json& row : rows) {
    if (!row.is_array() || row.size() != width || width == 0)
      fields.reject("each row must have a cell for each column");
    for (const Json& value : row) cells->push_back(read_cell(value, fields));
  }
  saved.table.rows = rows.size();
  saved.table.cell = [cells, width](std::size_t row, std::size_t column) {
    return (*cells)[row * width + column];
  };
  return saved;
}

}  // namespace quantscope
