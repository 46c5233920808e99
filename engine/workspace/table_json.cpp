#include "engine/workspace/table_json.h"

#include <algorithm>

#include "engine/analyses/columns.h"
#include "engine/core/error.h"
#include "engine/io/json/json_text.h"

namespace quantscope {
namespace {

std::string cell_json(const Cell& cell) {
  if (const auto* text = std::get_if<std::string>(&cell)) return json_bytes(*text);
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return std::to_string(*whole);
  return json_number(number_in(cell));
}

Cell read_cell(const JsonValue& value, const JsonFields& table) {
  if (const std::optional<std::int64_t> whole = value.whole()) return *whole;
  if (const std::optional<double> real = value.number()) return *real;
  if (std::optional<std::string> text = value.bytes()) return std::move(*text);
  if (!value.is_null()) table.reject("a cell must be a number, text or null");
  return {};
}

}  // namespace

std::string table_json(const SavedTable& saved, const std::stop_token& stop) {
  const Table& table = saved.table;
  Words names;
  Words details;
  for (const Column& column : table.columns) {
    names.push_back(column.name);
    if (column.detail) details.push_back(column.name);
  }
  Words rows(table.rows);
  Words cells(names.size());
  for (std::size_t row = 0; row < table.rows; ++row) {
    if (stop.stop_requested()) throw Cancelled();
    for (std::size_t column = 0; column < cells.size(); ++column)
      cells[column] = cell_json(table.cell(row, column));
    rows[row] = json_row(cells);
  }
  return json_object({{"name", json_text(saved.name)},
                      {"command", json_texts(saved.command)},
                      {"columns", json_texts(names)},
                      {"lesser_columns", json_texts(details)},
                      {"rows", json_lines(rows)}});
}

SavedTable read_table(const JsonFields& fields) {
  SavedTable saved{fields.text("name"), fields.texts("command")};
  if (saved.command.empty()) fields.reject("its command is empty");
  const Words details = fields.texts("lesser_columns");
  for (const std::string& name : fields.texts("columns")) {
    Column& column = saved.table.columns.emplace_back(find_column(name).value_or(Column{name, name}));
    column.detail = std::ranges::count(details, name) > 0;
  }

  const std::size_t width = saved.table.columns.size();
  const std::vector<JsonValue> rows = fields.list("rows");
  const auto cells = std::make_shared<std::vector<Cell>>();
  for (const JsonValue& row : rows) {
    const std::vector<JsonValue> values = row.list().value_or(std::vector<JsonValue>());
    if (values.size() != width || width == 0) fields.reject("each row must have a cell for each column");
    for (const JsonValue& value : values) cells->push_back(read_cell(value, fields));
  }
  saved.table.rows = rows.size();
  saved.table.cell = [cells, width](std::size_t row, std::size_t column) {
    return (*cells)[row * width + column];
  };
  return saved;
}

}  // namespace quantscope
