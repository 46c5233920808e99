// The commands' field tables, running a command, and its result.
#include "app/python/bindings.h"
#include "app/python/lent_source.h"
#include "engine/results/svg.h"
#include "engine/workspace/commands.h"
#include "engine/workspace/report_command.h"
#include "engine/workspace/saving.h"

namespace quantscope::python {
namespace {

nb::list python_texts(const Words& texts) {
  nb::list all;
  for (const std::string& text : texts) all.append(python_text(text));
  return all;
}

nb::list described_commands() {
  constexpr std::array kKinds = {"positional", "flag", "value", "repeated"};
  constexpr std::array kTypes = {"text", "whole", "real", "path", "tensors"};
  nb::list commands;
  for (const Command& command : all_commands()) {
    if (command.run == nullptr) continue;
    const DescribedOptions described = command.describe();
    nb::list fields;
    OutputOptions output;
    for (const OptionField& field : described.fields + output.fields(command)) {
      fields.append(nb::make_tuple(
          python_text(field.name), kKinds[static_cast<std::size_t>(field.kind)],
          field.count_parser != nullptr ? "quantity" : kTypes[static_cast<std::size_t>(field.type)],
          python_text(field.help)));
    }
    commands.append(nb::make_tuple(python_text(command.name), python_text(command.summary), fields));
  }
  return commands;
}

nb::object python_cell(const Cell& cell) {
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return nb::int_(*whole);
  if (const auto* text = std::get_if<std::string>(&cell)) return python_text(*text);
  const auto* real = std::get_if<double>(&cell);
  return real != nullptr && !std::isnan(*real) ? nb::float_(*real) : nb::object(nb::none());
}

nb::dict python_columns(const Table& table) {
  nb::dict columns;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    nb::list cells;
    for (std::size_t row = 0; row < table.rows; ++row) cells.append(python_cell(table.cell(row, column)));
    columns[python_text(table.columns[column].name)] = cells;
  }
  return columns;
}

// Returns the heads and the first rows of the main columns, rounded as in the window.
nb::list shown_rows(const Table& table, std::size_t most) {
  nb::list lines;
  for (std::size_t line = 0; line <= std::min(table.rows, most); ++line) {
    nb::list cells;
    for (std::size_t at = 0; at < table.columns.size(); ++at) {
      const Column& column = table.columns[at];
      if (!column.detail && !column.is_idle)
        cells.append(
            python_text(line == 0 ? column.name : display_text(table.cell(line - 1, at), column.style)));
    }
    lines.append(cells);
  }
  return lines;
}

SavedResult run_named(nb::handle name, const nb::dict& given, const nb::list& sources, bool wants_figures,
                      nb::handle progress) {
  const Command* command = find_command(engine_text(name));
  if (command == nullptr) throw UsageError("there is no command '" + engine_text(name) + "'");
  Arguments arguments = arguments_from(given);
  const OutputOptions output = OutputOptions::take_from(arguments, *command);
  if (output.csv == "-") throw UsageError("csv needs the name of a file");
  std::list<LentSource> lent;
  for (const nb::handle source : sources) lent.emplace_back(source);
  SavedResult saved;
  run_interruptibly(
      [&](const JobControl& control) {
        Context context;
        context.control = control;
        context.wants_figures = wants_figures;
        for (const LentSource& source : lent) context.in_memory[source.label()] = source.open();
        saved = as_saved(run_for_output(*command, arguments, output, context), context);
        const Result& result = *saved.result;
        if (output.csv) save_csv(result.tables.front().table, *output.csv, result.inputs, control.stop);
        if (const Notice* failure = find_notice(result.warnings, NoticeKind::failure))
          throw Error(failure->text);
        if (output.save) add_to_workspace(saved, *output.save, control.stop);
      },
      progress);
  return saved;
}

}  // namespace

void bind_commands(nb::module_& module) {
  using Saved = const SavedResult&;
  nb::class_<SavedResult>(module, "Result")
      .def("finding", [](Saved saved) { return python_text(saved.result->finding); })
      .def("backend", [](Saved saved) { return python_text(saved.result->backend); })
      .def("warnings", [](Saved saved) { return python_texts(texts_of(saved.result->warnings)); })
      .def("notes", [](Saved saved) { return python_texts(texts_of(saved.result->notes)); })
      .def("tables",
           [](Saved saved) {
             nb::list tables;
             for (const NamedTable& named : saved.result->tables)
               tables.append(nb::make_tuple(python_text(named.name), named.table.rows));
             return tables;
           })
      .def("columns", [](Saved saved,
                         std::size_t table) { return python_columns(saved.result->tables.at(table).table); })
      .def("shown_rows",
           [](Saved saved, std::size_t most) { return shown_rows(saved.result->tables.front().table, most); })
      .def("figures",
           [](Saved saved) {
             nb::list figures;
             for (const Figure& figure : saved.result->figures) {
               if (figure.has_data())
                 figures.append(nb::make_tuple(python_text(figure.name), python_text(figure.title),
                                               python_text(svg_of(figure))));
             }
             return figures;
           })
      .def("save", [](Saved saved, nb::handle path) {
        if (saved.command().command == ReportOptions::kCommand)
          throw UsageError("a report cannot be saved in a workspace");
        run_interruptibly([&, target = engine_text(path)](const JobControl& control) {
          add_to_workspace(saved, target, control.stop);
        });
      });
  module.def("commands", described_commands);
  module.def("run", run_named, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace quantscope::python
