#include "app/cli/aligned_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/core/text.h"

namespace quantscope::cli {
namespace {

constexpr std::size_t kGap = 2;

}  // namespace

void write_aligned(const Table& table, std::size_t width, const TextSink& sink) {
  const auto text_at = [&](std::size_t line, std::size_t column) {
    const Column& shown = table.columns[column];
    return line == 0 ? shown.name : display_text(table.cell(line - 1, column), shown.style);
  };
  std::vector<std::size_t> widths(table.columns.size());
  for (std::size_t line = 0; line <= table.rows; ++line) {
    for (std::size_t column = 0; column < widths.size(); ++column) {
      widths[column] = std::max(widths[column], display_width(text_at(line, column)));
    }
  }
  std::size_t needed = 0;
  for (std::size_t i = 0; i < widths.size(); ++i) needed += table.columns[i].is_idle ? 0 : widths[i] + kGap;
  const auto is_hidden = [fits = needed - kGap <= width](const Column& column) {
    return column.detail && !column.is_idle && !fits;
  };

  for (std::size_t line = 0; line <= table.rows; ++line) {
    std::string text;
    for (std::size_t column = 0; column < widths.size(); ++column) {
      if (table.columns[column].is_idle || is_hidden(table.columns[column])) continue;
      const std::string cell = text_at(line, column);
      const std::string padding(widths[column] - display_width(cell), ' ');
      text += table.columns[column].style == Column::Style::text ? cell + padding : padding + cell;
      text.append(kGap, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    sink(text + "\n");
  }
  if (const auto hidden = std::count_if(table.columns.begin(), table.columns.end(), is_hidden); hidden > 0) {
    sink(fmt::format("({} not shown; --csv - gives them all)\n",
                     counted(static_cast<Count>(hidden), "column")));
  }
}

}  // namespace quantscope::cli
