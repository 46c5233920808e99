#include "engine/workspace/result_json.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "engine/analyses/columns.h"
#include "engine/workspace/commands.h"
#include "engine/workspace/figure_json.h"

namespace quantscope {
namespace {

// In the order of NoticeKind.
const Words kNoticeKinds = {"remark",  "synthetic", "caveat",    "credit",
                            "backend", "failure",   "ambiguous", "incomplete"};

Json notices_json(const Notices& notices) {
  return json_each(notices, [](const Notice& notice) {
    return Json{{"kind", kNoticeKinds[static_cast<std::size_t>(notice.kind)]},
                {"text", json_bytes(notice.text)}};
  });
}

Notices read_notices(const JsonFields& result, const char* key) {
  Notices notices;
  for (const JsonFields& notice : result.objects(key)) {
    const auto kind = std::ranges::find(kNoticeKinds, notice.get<std::string>("kind"));
    if (kind == kNoticeKinds.end()) notice.reject("its kind is unknown");
    notices.emplace_back(static_cast<NoticeKind>(kind - kNoticeKinds.begin()),
                         notice.get<std::string>("text"));
  }
  return notices;
}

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

Json table_json(const NamedTable& named, const std::stop_token& stop) {
  const Table& table = named.table;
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
  return {{"name", json_bytes(named.name)},
          {"command", named.command.command},
          {"options", arguments_json(named.command.arguments)},
          {"columns", json_each(names, json_bytes)},
          {"lesser_columns", json_each(details, json_bytes)},
          {"rows", std::move(rows)}};
}

}  // namespace

Json arguments_json(const Arguments& arguments) {
  Json members = Json::object();
  for (const auto& [name, values] : arguments) members[name] = json_each(values, json_bytes);
  return members;
}

Arguments read_stored_arguments(const JsonFields& fields) {
  Arguments arguments;
  for (const auto& member : fields.json().items()) arguments[member.key()] = fields.get<Words>(member.key());
  return arguments;
}

void require_command(const JsonFields& fields, const Invocation& command) {
  const Command* found = find_command(command.command);
  if (found == nullptr) fields.reject("there is no command '" + command.command + "'");
  const DescribedOptions described = found->describe();
  for (const auto& [name, values] : command.arguments) {
    if (find_field(described.fields, name) == nullptr || values.empty())
      fields.reject("its option '" + name + "' is unknown or has no value");
  }
}

Table read_table(const JsonFields& fields) {
  Table table;
  const Words details = fields.get<Words>("lesser_columns");
  for (const std::string& name : fields.get<Words>("columns")) {
    Column& column = table.columns.emplace_back(find_column(name).value_or(Column{name, name}));
    column.detail = std::ranges::count(details, name) > 0;
  }
  const std::size_t width = table.columns.size();
  const auto cells = std::make_shared<std::vector<Cell>>();
  for (const Json& row : fields.list("rows")) {
    if (!row.is_array() || row.size() != width || width == 0)
      fields.reject("each row must have a cell for each column");
    for (const Json& value : row) cells->push_back(read_cell(value, fields));
    ++table.rows;
  }
  table.cell = [cells, width](std::size_t row, std::size_t column) { return (*cells)[row * width + column]; };
  return table;
}

void add_result_json(Json& object, const Result& result, const std::stop_token& stop) {
  object["finding"] = json_bytes(result.finding);
  object["warnings"] = notices_json(result.warnings);
  object["notes"] = notices_json(result.notes);
  object["backend"] = json_bytes(result.backend);
  // An object copies its members as it grows, so the large ones are filled when all of them exist.
  object["tables"] = nullptr;
  object["figures"] = json_each(result.figures, figure_json);
  object["tables"] =
      json_each(result.tables, [&](const NamedTable& table) { return table_json(table, stop); });
}

Result read_result(const JsonFields& fields) {
  Result result{.finding = fields.get<std::string>("finding"),
                .warnings = read_notices(fields, "warnings"),
                .notes = read_notices(fields, "notes"),
                .backend = fields.get<std::string>("backend")};
  for (const JsonFields& table : fields.nonempty_objects("tables")) {
    const Invocation command{table.get<std::string>("command"),
                             read_stored_arguments(table.object("options"))};
    require_command(table, command);
    result.tables.push_back({table.get<std::string>("name"), command, read_table(table)});
  }
  for (const JsonFields& figure : fields.objects("figures")) result.figures.push_back(read_figure(figure));
  return result;
}

}  // namespace quantscope
