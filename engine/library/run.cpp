#include "quantscope/run.h"

#include "engine/results/svg.h"
#include "engine/workspace/commands.h"
#include "engine/workspace/saving.h"

namespace quantscope::api {
namespace {

Table copy_of(const NamedTable& named) {
  Table copy{named.name, {}, std::vector<std::vector<Cell>>(named.table.rows)};
  for (const Column& column : named.table.columns) {
    for (std::size_t row = 0; row < copy.rows.size(); ++row)
      copy.rows[row].push_back(named.table.cell(row, copy.columns.size()));
    copy.columns.push_back(column.name);
  }
  return copy;
}

}  // namespace

std::vector<std::string> commands() {
  std::vector<std::string> names;
  for (const Command& command : all_commands()) {
    if (command.run != nullptr) names.push_back(command.name);
  }
  return names;
}

Result run(const std::string& command, const Options& options, const Control& control) {
  const Command* found = find_command(command);
  if (found == nullptr) throw UsageError("there is no command '" + command + "'");
  Arguments arguments = options;
  const OutputOptions output = OutputOptions::take_from(arguments, *found);
  if (output.csv) throw UsageError("the library returns its tables, and takes no option 'csv'");
  Context context;
  context.control = {control.stop, control.progress};
  context.wants_figures = control.wants_figures;
  const quantscope::Result result = run_for_output(*found, arguments, output, context);
  if (output.save) save_result(result, context, *output.save);

  Result copy{result.finding, texts_of(result.warnings), texts_of(result.notes), {}, {}, result.backend};
  for (const NamedTable& table : result.tables) {
    if (!table.table.columns.empty()) copy.tables.push_back(copy_of(table));
  }
  for (const quantscope::Figure& figure : result.figures) {
    if (control.wants_figures && figure.has_data())
      copy.figures.push_back({figure.name, figure.title, svg_of(figure)});
  }
  return copy;
}

}  // namespace quantscope::api
