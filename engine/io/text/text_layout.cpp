#include "engine/io/text/text_layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "engine/core/text.h"
#include "engine/io/file_kind.h"
#include "engine/io/text/dialect_choice.h"
#include "engine/io/text/header_and_index.h"

namespace quantscope {
namespace {

// A column is numeric unless most of its cells are words, so that a stray word is reported as an error. The
// first half of the rows may hold headers, so words and whole numbers there are not counted.
std::vector<bool> numeric_columns(CellRows rows, const TextDialect& dialect) {
  // A number with the other decimal mark counts as a number here, so that it is reported later instead of its
  // column being dropped.
  const TextDialect other{dialect.separator, dialect.decimal == '.' ? ',' : '.'};
  std::vector<int> votes;
  for (std::size_t row = rows.size(); row-- > 0;) {
    const bool is_early = row < rows.size() / 2;
    for (std::size_t i = 0; i < rows[row].cells.size(); ++i) {
      const std::string_view cell = rows[row].cells[i];
      if (cell.empty() || (is_early && (i >= votes.size() || is_whole_text(cell)))) continue;
      votes.resize(std::max(votes.size(), i + 1));
      votes[i] += number_in_cell(cell, dialect) || number_in_cell(cell, other) ? 1 : is_early ? 0 : -1;
    }
  }
  std::vector<bool> is_numeric(votes.size());
  std::transform(votes.begin(), votes.end(), is_numeric.begin(), [](int vote) { return vote >= 0; });
  return is_numeric;
}

// Returns whether a cell that is no number may have been meant as one, as `(0.5)`, `-l`, `?` and `about -1`
// may. A name such as `nf4` or `4-bit levels` does not. Below a header, a name that ends in a number is
// suspect too.
bool resembles_number(std::string_view cell, bool is_below_header) {
  const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0 || c >= 0x80; };
  const std::size_t digit = cell.find_first_of("0123456789");
  if (cell.empty() || is_whole_text(cell)) return false;
  if (cell.find_first_of(".,", digit) != std::string_view::npos) return true;
  if (cell == "O" || cell == "l" || cell.starts_with("O.") || cell.starts_with("l.")) return true;
  if (!is_letter(cell[0]) && std::ranges::count_if(cell, is_letter) <= 1)
    return digit != std::string_view::npos || cell.size() <= 2;
  const std::string_view last_word = cell.substr(cell.rfind(' ') + 1);
  return is_whole_text(last_word) && (is_below_header || last_word.starts_with('-'));
}

// Warns of a column that is left out although it begins like a number, such as 12%, 3 kg or the dots of a
// shortened printout. In a single row, a damaged value also looks like a column of words.
void doubt_columns_of_words(CellRows rows, TextLayout& layout) {
  const Cells& cells = rows.back().cells;
  bool follows_number = false;
  for (std::size_t i = layout.index_columns; i < std::min(cells.size(), layout.is_numeric.size()); ++i) {
    follows_number = follows_number || layout.is_numeric[i];
    const bool is_suspect = cells[i].find_first_of("0123456789-+.([$") == 0 ||
                            (rows.size() == 1 && (follows_number || resembles_number(cells[i], false)));
    if (!layout.is_numeric[i] && is_suspect && layout.doubts.size() < 8)
      layout.doubts.push_back(
          fmt::format("column {} is left out, as '{}' is not a plain number", i + 1, cells[i].substr(0, 40)));
  }
}

// In a table with one column of numbers, a first row whose value is damaged or missing looks like a title, so
// such a title is reported.
void doubt_titles_of_one_column(CellRows titles, TextLayout& layout) {
  const auto column =
      static_cast<std::size_t>(std::ranges::find(layout.is_numeric, true) - layout.is_numeric.begin());
  bool is_below_header = false;
  for (const CellRow& title : titles) {
    if (title.cells.size() != layout.is_numeric.size() || layout.doubts.size() >= 8) continue;
    const std::string_view cell = title.cells[column];
    if (resembles_number(cell, is_below_header)) {
      layout.doubts.push_back(fmt::format("line {}, '{}', is taken for a title, but may be a damaged number",
                                          title.number, cell.substr(0, 40)));
    } else if (cell.empty() && is_below_header) {
      layout.doubts.push_back(
          fmt::format("line {} is taken for a title, but may be a row without its number", title.number));
    }
    is_below_header = is_below_header || !cell.empty();
  }
}

[[noreturn]] void fail_without_table(const InputFile& file, const std::vector<SampledLine>& sample) {
  if (sample.empty()) file.fail(std::string("this text holds no table of numbers; ") + kKindsThatOpen);
  file.fail(
      fmt::format("this text holds no table of numbers; {}. It begins '{}'; if that is a server's answer, "
                  "download it again",
                  kKindsThatOpen, sample[0].text.substr(0, 100)));
}

}  // namespace

const std::vector<OptionInfo>& text_options() {
  static const std::vector<OptionInfo> options = [] {
    OptionInfo separator{"separator",
                         "Separator",
                         "auto",
                         {"auto"},
                         OptionInfo::Number::none,
                         "What stands between two cells"};
    for (const SeparatorName& name : kSeparators) separator.words.emplace_back(name.option);
    return std::vector<OptionInfo>{separator,
                                   {"decimal",
                                    "Decimal mark",
                                    "auto",
                                    {"auto", "point", "comma"},
                                    OptionInfo::Number::none,
                                    "0.5 or 0,5"},
                                   {"skip",
                                    "Lines to skip",
                                    "auto",
                                    {"auto", "0", "1", "2", "3"},
                                    OptionInfo::Number::whole,
                                    "Titles and headers, before the first row"},
                                   {"index",
                                    "Index columns",
                                    "auto",
                                    {"auto", "0", "1", "2"},
                                    OptionInfo::Number::whole,
                                    "Columns at the left that are not values"}};
  }();
  return options;
}

std::string TextLayout::description() const {
  const auto text_columns = static_cast<Count>(
      std::count(is_numeric.begin() + static_cast<std::ptrdiff_t>(index_columns), is_numeric.end(), false));
  std::vector<std::string> facts;
  if (is_numeric.size() > 1)
    facts.push_back(
        fmt::format("{} between cells",
                    std::ranges::find(kSeparators, dialect.separator, &SeparatorName::separator)->plural));
  facts.emplace_back(dialect.decimal == '.' ? "decimal points" : "decimal commas");
  if (dialect.groups_digits) facts.emplace_back("grouped thousands");
  std::vector<std::string> left_out;
  if (skipped_lines > 0) left_out.push_back(counted(skipped_lines, "line") + " at the top");
  if (index_columns > 0) left_out.push_back(counted(index_columns, "index column"));
  if (text_columns > 0) left_out.push_back(counted(text_columns, "column") + " of words");
  return "Read as text with " + join_as_prose(facts) +
         (left_out.empty() ? "" : ", without " + join_as_prose(left_out)) + ".";
}

TextLayout infer_text_layout(const InputFile& file, TextEncoding encoding, const OptionValues& options) {
  const std::optional<Count> skip = parse_count(options.at("skip"));
  const std::vector<SampledLine> sample = sample_lines(file, encoding, skip.value_or(0));
  TextLayout layout{.skipped_lines = skip.value_or(0)};
  choose_dialect(sample, options, layout);
  const std::vector<CellRow> all = rows_under(sample, layout.dialect.separator);
  const auto has_number = [&](const CellRow& row) {
    return std::ranges::any_of(
        row.cells, [&](std::string_view cell) { return number_in_cell(cell, layout.dialect).has_value(); });
  };
  CellRows rows(skip ? all.begin() : std::ranges::find_if(all, has_number), all.end());
  layout.is_numeric = numeric_columns(rows, layout.dialect);
  while (!skip && !rows.empty() && is_heading(rows[0].cells, layout.is_numeric, layout.dialect))
    rows = rows.subspan(1);
  const auto numbers = std::ranges::count(layout.is_numeric, true);
  const bool is_a_sentence = !skip && rows.size() == 1 && 2 * numbers <= std::ssize(layout.is_numeric);
  if (is_a_sentence || std::ranges::none_of(rows, has_number)) fail_without_table(file, sample);
  const Cells above = rows.data() != all.data() ? (rows.data() - 1)->cells : Cells();
  const bool is_below_header = above.size() == rows[0].cells.size() && !above.back().empty();
  if (!skip && is_numbered_header(rows, is_below_header, layout)) rows = rows.subspan(1);
  const CellRow* header = !skip && rows.data() != all.data() ? rows.data() - 1 : nullptr;
  if (header != nullptr) layout.skipped_lines = rows[0].number - 1;

  // The first row sets the width, less the columns at the right that are empty in every row and in the
  // header.
  std::size_t width = rows[0].cells.size();
  const auto is_empty_at_end = [&](const CellRow& row) {
    return row.cells.size() < width || row.cells[width - 1].empty();
  };
  while (width > 1 && std::ranges::all_of(rows, is_empty_at_end) &&
         (header == nullptr || is_empty_at_end(*header)))
    --width;
  layout.is_numeric.resize(width, true);
  const std::optional<Count> index = parse_count(options.at("index"));
  layout.index_columns = index ? *index : infer_index_columns(rows, header, layout);
  std::fill_n(layout.is_numeric.begin(), std::min<Count>(layout.index_columns, width), false);
  doubt_columns_of_words(rows, layout);
  if (header != nullptr && std::ranges::count(layout.is_numeric, true) == 1)
    doubt_titles_of_one_column({all.data(), rows.data()}, layout);
  // An empty cell right below the header is the first value.
  if (header != nullptr && width == 1) layout.skipped_lines = header->number;
  if (std::ranges::count(layout.is_numeric, true) == 0)
    file.fail(fmt::format("none of its {} is left for numbers", counted(width, "column")));
  return layout;
}

}  // namespace quantscope
