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

// No JSON text gives a binary value, so a file cannot forge a reference.
Json bulk_reference(std::size_t place) {
  return Json::binary({}, place);
}

std::optional<std::size_t> referenced_place(const Json& value) {
  return value.is_binary() ? std::optional<std::size_t>(value.get_binary().subtype()) : std::nullopt;
}

void write_table(JsonWriter& out, const NamedTable& named) {
  const Table& table = named.table;
  Words names;
  Words details;
  for (const Column& column : table.columns) {
    names.push_back(column.name);
    if (column.detail) details.push_back(column.name);
  }
  out.open('{');
  out.members({{"name", json_bytes(named.name)},
               {"command", named.command.command},
               {"options", arguments_json(named.command.arguments)},
               {"columns", json_each(names, json_bytes)},
               {"lesser_columns", json_each(details, json_bytes)}});
  out.key("rows").open('[');
  for (std::size_t row = 0; row < table.rows; ++row) out.row(table, row);
  out.close(']');
  out.close('}');
}

}  // namespace

bool ResultBulk::take(std::string_view path, Json& value) {
  if (path == "/results/#/tables/#/rows/#") {
    rows_.back()->add(value);
    return true;
  }
  if (path == "/results/#/tables/#/rows" && value.is_array()) {
    for (const Json& no_row : value) rows_.back()->add(no_row);
    value = bulk_reference(rows_.size() - 1);
    rows_.push_back(std::make_shared<JsonRows>());
  } else if (path == "/results/#/figures/#") {
    std::optional<Figure> figure = read_figure(value);
    value = figure ? bulk_reference(figures_.size()) : Json();
    if (figure) figures_.push_back(std::move(*figure));
  }
  return false;
}

Figure ResultBulk::release_figure(const JsonFields& fields) {
  const std::optional<std::size_t> place = referenced_place(fields.json());
  if (!place) fields.reject("a part of this figure is missing, or does not fit the others");
  return std::move(figures_[*place]);
}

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

Table ResultBulk::table(const JsonFields& fields) const {
  Table table;
  const Words details = fields.get<Words>("lesser_columns");
  for (const std::string& name : fields.get<Words>("columns")) {
    Column& column = table.columns.emplace_back(find_column(name).value_or(Column{name, name}));
    column.detail = std::ranges::count(details, name) > 0;
  }
  const std::optional<std::size_t> place = referenced_place(json_member(fields.json(), "rows"));
  if (!place) fields.reject("its rows must be a list");
  const std::shared_ptr<const JsonRows> rows = rows_[*place];
  if (const std::string fault = rows->fault(table.columns.size()); !fault.empty()) fields.reject(fault);
  table.rows = rows->rows();
  table.cell = [rows](std::size_t row, std::size_t column) { return rows->cell(row, column); };
  return table;
}

void write_result(JsonWriter& out, const Result& result) {
  out.members({{"finding", json_bytes(result.finding)},
               {"warnings", notices_json(result.warnings)},
               {"notes", notices_json(result.notes)},
               {"backend", json_bytes(result.backend)}});
  out.key("tables").open('[');
  for (const NamedTable& table : result.tables) write_table(out, table);
  out.close(']');
  out.key("figures").open('[');
  for (const Figure& figure : result.figures) write_figure(out, figure);
  out.close(']');
}

Result read_result(const JsonFields& fields, ResultBulk& bulk) {
  Result result{.finding = fields.get<std::string>("finding"),
                .warnings = read_notices(fields, "warnings"),
                .notes = read_notices(fields, "notes"),
                .backend = fields.get<std::string>("backend")};
  for (const JsonFields& table : fields.nonempty_objects("tables")) {
    const Invocation command{table.get<std::string>("command"),
                             read_stored_arguments(table.object("options"))};
    require_command(table, command);
    result.tables.push_back({table.get<std::string>("name"), command, bulk.table(table)});
  }
  for (const JsonFields& figure : fields.objects("figures"))
    result.figures.push_back(bulk.release_figure(figure));
  return result;
}

}  // namespace quantscope
