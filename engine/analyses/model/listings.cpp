#include "engine/analyses/model/listings.h"

#include "engine/analyses/columns.h"
#include "engine/checkpoints/selection.h"
#include "engine/formats/registry.h"

namespace quantscope {

Table tensor_listing(const std::shared_ptr<const TensorSource>& source, const Rules& rules) {
  using Row = const TensorInfo*;
  std::vector<Row> rows;
  for (const TensorInfo& tensor : source->catalog().tensors) {
    if (!is_excluded_by_user(rules, tensor)) rows.push_back(&tensor);
  }
  const auto note = [source, rules](Row row) -> Cell {
    if (is_excluded_by_preset(source->catalog(), rules, *row)) return "excluded by the preset";
    const int axis = output_axis(source->catalog(), rules, *row);
    if (axis != 0) return "output axis " + std::to_string(axis);
    return row->has_values() ? row->remark : obstacle(*row);
  };
  Table table = make_table<Row>(
      std::move(rows), {{column("tensor"), [](Row row) { return row->name; }},
                        {column("shape"), [](Row row) { return shape_text(row->shape); }},
                        {column("dtype"), [](Row row) { return row->stored_type; }},
                        {column("elements"), [](Row row) { return count_cell(row->elements); }},
                        {column("bytes"), [](Row row) { return count_cell(row->bytes); }},
                        {column("note"), note},
                        {column("kind"), [](Row row) { return std::string(name_of(row->kind())); }}});
  for (Column& shown : table.columns) shown.detail = false;
  return table;
}

Table format_listing() {
  return make_table<FormatEntry>(
      format_registry(),
      {{column("format"), [](const FormatEntry& entry) { return entry.name; }},
       {column("options"), [](const FormatEntry& entry) { return options_synopsis(entry.options); }},
       {column("description"), [](const FormatEntry& entry) { return entry.description; }}});
}

}  // namespace quantscope
