#include "engine/io/text/text_layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <span>

#include "engine/core/text.h"
#include "engine/io/file_kind.h"

namespace quantscope {
namespace {

struct SeparatorName {
  char separator;
  const char* option;
  const char* plural;
};
// If two separators read a file equally well, the earlier one is chosen.
constexpr auto kSeparators = std::to_array<SeparatorName>({{'\t', "tab", "tabs"},
                                                           {';', "semicolon", "semicolons"},
                                                           {',', "comma", "commas"},
                                                           {'|', "bar", "bars"},
                                                           {' ', "space", "spaces"}});

struct SampledLine {
  Count number;
  std::string text;
};
using Cells = std::vector<std::string_view>;
struct SampledRow {
  Count number;
  Cells cells;
};
using SampledRows = std::span<const SampledRow>;

std::vector<SampledLine> sample_lines(const InputFile& file, TextEncoding encoding, Count skipped) {
  constexpr std::size_t kMostLines = 1000;
  constexpr std::size_t kEnoughBytes = 1'000'000;
  constexpr std::size_t kLeastLines = 8;
  std::vector<SampledLine> sample;
  std::size_t bytes = 0;
  for (TextLines lines(file, encoding);
       sample.size() < kMostLines &&
       (bytes < kEnoughBytes || (sample.size() < kLeastLines && bytes < 8 * kEnoughBytes)) && lines.next();) {
    if (lines.number() <= skipped || is_empty_line(lines.text())) continue;
    sample.push_back({lines.number(), lines.text()});
    bytes += lines.text().size();
  }
  return sample;
}

std::vector<SampledRow> rows_under(const std::vector<SampledLine>& sample, char separator) {
  std::vector<SampledRow> rows;
  for (const SampledLine& line : sample) {
    split_cells(line.text, separator, rows.emplace_back(SampledRow{line.number}).cells);
    if (std::ranges::all_of(rows.back().cells, &std::string_view::empty)) rows.pop_back();
  }
  return rows;
}

// Scores a dialect by the digits that it reads as parts of numbers. The count of numbers breaks ties.
Count digits_read(SampledRows rows, const TextDialect& dialect) {
  Count digits = 0;
  for (const SampledRow& row : rows) {
    for (const std::string_view cell : row.cells) {
      if (number_in_cell(cell, dialect))
        digits += 1 + 1000 * static_cast<Count>(
                                 std::ranges::count_if(cell, [](char c) { return c >= '0' && c <= '9'; }));
    }
  }
  return digits;
}

bool is_whole_text(std::string_view cell) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  return !cell.empty() && cell.find_first_not_of("0123456789") == std::string_view::npos;
}

// A line such as 1,5 is either two whole numbers or one number with a decimal comma. Returns whether it is
// the latter, or nothing if the rows do not tell.
std::optional<bool> is_one_decimal_column(SampledRows by_commas) {
  bool has_pairs = false;
  bool has_sign_of_decimals = false;
  Count singles = 0;
  for (const SampledRow& row : by_commas) {
    if (!number_in_cell(row.cells[0], {})) {
      if (row.cells.size() > 1) return false;
      continue;
    }
    if (row.cells.size() > 2 ||
        (row.cells.size() == 2 &&
         !number_in_cell(fmt::format("{},{}", row.cells[0], row.cells[1]), {';', ','})))
      return false;
    singles += row.cells.size() == 1 ? 1 : 0;
    has_pairs = has_pairs || row.cells.size() == 2;
    has_sign_of_decimals = has_sign_of_decimals ||
                           (row.cells.size() == 2 &&
                            (row.cells[0] == "-0" || (row.cells[1].size() > 1 && row.cells[1][0] == '0')));
  }
  if (!has_pairs) return false;
  // A spreadsheet writes 1 between 0,5 and 1,5. One short row alone may be a damaged row of two.
  return has_sign_of_decimals || singles > 1 ? std::optional(true) : std::nullopt;
}

// Returns whether this dialect already separates the numbers from the labels. A space, as in `row 7`, is then
// part of a label and not a separator.
bool leaves_only_labels(SampledRows rows, const TextDialect& dialect) {
  const auto is_number = [&](std::string_view cell) { return number_in_cell(cell, dialect).has_value(); };
  Cells words;
  return !rows.empty() && std::ranges::all_of(rows.last((rows.size() + 1) / 2), [&](const SampledRow& row) {
    return std::ranges::any_of(row.cells, is_number) &&
           std::ranges::all_of(row.cells, [&](std::string_view cell) {
             split_cells(cell, ' ', words);
             return words.size() < 2 || !std::ranges::all_of(words, is_number);
           });
  });
}

void choose_dialect(const std::vector<SampledLine>& sample, const OptionValues& options, TextLayout& layout) {
  const auto allows = [&](const char* key, const char* value) {
    return options.at(key) == "auto" || options.at(key) == value;
  };
  std::optional<Count> most;
  for (const auto& [separator, option, plural] : kSeparators) {
    if (!allows("separator", option)) continue;
    if (separator == ' ' && most &&
        leaves_only_labels(rows_under(sample, layout.dialect.separator), layout.dialect))
      continue;
    const std::vector<SampledRow> rows = rows_under(sample, separator);
    for (const TextDialect dialect :
         {TextDialect{separator, '.'}, {separator, ','}, {separator, '.', true}, {separator, ',', true}}) {
      if (!allows("decimal", dialect.decimal == '.' ? "point" : "comma")) continue;
      if (const Count digits = digits_read(rows, dialect); !most || digits > *most) {
        most = digits;
        layout.dialect = dialect;
      }
    }
  }
  TextDialect& dialect = layout.dialect;
  if (options.at("separator") == "auto" && dialect.separator == ',' && dialect.decimal == '.') {
    const std::optional<bool> is_decimal =
        options.at("decimal") == "auto" ? is_one_decimal_column(rows_under(sample, ',')) : false;
    if (is_decimal == true) dialect = {';', ','};
    if (!is_decimal)
      layout.doubts.emplace_back(
          "each line may instead be one number with a decimal comma (separator=semicolon)");
  }
  if (options.at("decimal") == "auto" && dialect.decimal == ',' &&
      digits_read(rows_under(sample, dialect.separator), {dialect.separator, '.', true}) == *most)
    layout.doubts.emplace_back(
        "every comma has three digits after it, and may instead group thousands (decimal=point)");
}

// A column is numeric unless most of its cells are words, so that a stray word is reported as an error. The
// first half of the rows may hold headers, so words and whole numbers there are not counted.
std::vector<bool> numeric_columns(SampledRows rows, const TextDialect& dialect) {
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

// Returns whether the row is a title or a header, which has words or empty cells in the numeric columns.
bool is_heading(const Cells& cells, const std::vector<bool>& is_numeric, const TextDialect& dialect) {
  std::size_t numbers = 0;
  std::size_t words = 0;
  for (std::size_t i = 0; i < std::min(cells.size(), is_numeric.size()); ++i) {
    if (is_numeric[i] && !cells[i].empty()) ++(number_in_cell(cells[i], dialect) ? numbers : words);
  }
  const bool begins_with_word = !cells[0].empty() && !number_in_cell(cells[0], dialect);
  const bool has_fraction = std::ranges::any_of(
      cells, [&](std::string_view cell) { return number_in_cell(cell, dialect) && !is_whole_text(cell); });
  return numbers == 0 || words > numbers ||
         (begins_with_word && ((is_numeric[0] && !has_fraction) || cells.size() < is_numeric.size()));
}

// Returns whether the cells are consecutive whole numbers that begin at 0 or 1.
bool counts_up(const Cells& cells) {
  const std::optional<Count> first = parse_count(cells[0]);
  for (std::size_t i = 0; first && i < cells.size(); ++i) {
    if (cells[i] != std::to_string(*first + i)) return false;
  }
  return first && *first <= 1;
}

Cells first_cells(SampledRows rows) {
  Cells first;
  for (const SampledRow& row : rows) first.push_back(row.cells[0]);
  return first;
}

bool has_fractions(SampledRows rows) {
  return std::ranges::any_of(rows, [](const SampledRow& row) {
    return std::ranges::any_of(
        row.cells, [](std::string_view cell) { return cell.find_first_of(".,") != std::string_view::npos; });
  });
}

// A single column that begins with 0 either begins with that value, or has the name that pandas gives it.
// Returns whether it is the name, or nothing if the other rows do not tell.
std::optional<bool> is_zero_a_header(SampledRows rows, TextLayout& layout) {
  std::vector<double> values;
  bool has_whole = false;
  for (const SampledRow& row : rows.subspan(1)) {
    values.push_back(number_in_cell(row.cells[0], layout.dialect).value_or(NAN));
    has_whole = has_whole || is_whole_text(row.cells[0]);
  }
  // In a column of fractions, pandas writes 1 as 1.0.
  if (has_whole && has_fractions(rows)) return false;
  const Count line = rows[0].number;
  if (values[0] > 0 && std::ranges::is_sorted(values)) {
    layout.remark =
        fmt::format("Line {0} is taken for a value, as the column rises from it (if not, skip={0}).", line);
    return false;
  }
  if (has_whole || std::ranges::count(values, 0.0) == 0) return std::nullopt;
  layout.remark =
      fmt::format("Line {} is taken for the header that pandas writes (if not, skip={}).", line, line - 1);
  return true;
}

// Returns whether the first row is a header of numbers. pandas names its columns 0, 1, 2 and so on, after an
// empty cell for each level of the index.
bool is_numbered_header(SampledRows rows, bool is_below_header, TextLayout& layout) {
  const Cells& cells = rows[0].cells;
  const auto corner = std::ranges::find_if_not(cells, &std::string_view::empty);
  const Cells names(corner + (corner == cells.begin() && !layout.is_numeric[0] ? 1 : 0), cells.end());
  if (rows.size() < 2 || names.empty()) return false;
  const bool are_whole = std::ranges::all_of(names, is_whole_text);
  if (cells[0].empty()) {
    const Cells labels = first_cells(rows.subspan(1));
    if (is_below_header && std::ranges::all_of(labels, &std::string_view::empty)) return false;
    if (counts_up(names) || (are_whole && has_fractions(rows)) || (labels.size() > 1 && counts_up(labels)))
      return true;
    layout.doubts.push_back(
        fmt::format("line {} begins with an empty cell, and may be a header (skip={}:index=1)",
                    rows[0].number, rows[0].number));
    return false;
  }
  if (!are_whole) return false;
  const bool counts = names[0] == "0" && counts_up(names);
  if (counts && layout.is_numeric.size() == 1) {
    if (const std::optional<bool> is_name = is_zero_a_header(rows, layout)) return *is_name;
  }
  const bool is_header =
      counts && has_fractions(rows) &&
      (names.size() > 1 || std::ranges::none_of(rows.subspan(1), [](const SampledRow& row) {
         return is_whole_text(row.cells[0]);
       }));
  if (is_header) {
    layout.doubts.push_back(
        fmt::format("line {} counts the columns as pandas does, but may be values (skip={})", rows[0].number,
                    rows[0].number - 1));
  } else if (counts || (has_fractions(rows) && names.size() > 1 && !is_below_header)) {
    layout.doubts.push_back(fmt::format("line {} has only whole numbers, and may be a header (skip={})",
                                        rows[0].number, rows[0].number));
  }
  return is_header;
}

// Counts the columns at the left that the header marks as an index: by an empty title, by a title such as
// `id`, or by a name that stands before numbered columns.
Count titled_index_columns(SampledRows rows, const Cells& titles, std::size_t width) {
  constexpr std::array kIndexTitles = {"index", "id", "idx", "row", "step", "epoch", "iteration", "code"};
  const std::size_t most = std::min(titles.size(), width - 1);
  for (std::size_t i = 0; i < most; ++i) {
    const std::string title = lower_case(titles[i]);
    const bool is_whole = std::ranges::all_of(
        rows, [&](const SampledRow& row) { return i < row.cells.size() && is_whole_text(row.cells[i]); });
    const Cells rest(titles.begin() + static_cast<std::ptrdiff_t>(i) + 1, titles.end());
    const bool names_the_index =
        !is_whole_text(title) && rest.size() > 1 && rest[0] == "0" && counts_up(rest);
    const bool has_index_title =
        is_whole && (std::ranges::count(kIndexTitles, title) > 0 || title.starts_with("unnamed"));
    if (!title.empty() && !names_the_index && !has_index_title) return i;
  }
  return most;
}

Count infer_index_columns(SampledRows rows, const SampledRow* header, TextLayout& layout) {
  if (layout.is_numeric.size() < 2) return 0;
  if (const Count titled =
          header != nullptr ? titled_index_columns(rows, header->cells, layout.is_numeric.size()) : 0;
      titled > 0)
    return titled;
  const Cells first = first_cells(rows);
  if (!layout.is_numeric[0] || rows.size() < 3) return 0;
  if (!counts_up(first)) {
    if (std::ranges::all_of(first, is_whole_text) && has_fractions(rows))
      layout.doubts.emplace_back("the first column has only whole numbers, and may be an index (index=1)");
    return 0;
  }
  const bool is_index = has_fractions(rows);
  layout.doubts.emplace_back(is_index ? "the first column counts the rows, but may be values (index=0)"
                                      : "the first column may be an index (index=1)");
  return is_index ? 1 : 0;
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
void doubt_columns_of_words(SampledRows rows, TextLayout& layout) {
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
void doubt_titles_of_one_column(SampledRows titles, TextLayout& layout) {
  const auto column =
      static_cast<std::size_t>(std::ranges::find(layout.is_numeric, true) - layout.is_numeric.begin());
  bool is_below_header = false;
  for (const SampledRow& title : titles) {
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
  const std::vector<SampledRow> all = rows_under(sample, layout.dialect.separator);
  const auto has_number = [&](const SampledRow& row) {
    return std::ranges::any_of(
        row.cells, [&](std::string_view cell) { return number_in_cell(cell, layout.dialect).has_value(); });
  };
  SampledRows rows(skip ? all.begin() : std::ranges::find_if(all, has_number), all.end());
  layout.is_numeric = numeric_columns(rows, layout.dialect);
  while (!skip && !rows.empty() && is_heading(rows[0].cells, layout.is_numeric, layout.dialect))
    rows = rows.subspan(1);
  const auto numbers = std::ranges::count(layout.is_numeric, true);
  const bool is_a_sentence = !skip && rows.size() == 1 && 2 * numbers <= std::ssize(layout.is_numeric);
  if (is_a_sentence || std::ranges::none_of(rows, has_number)) fail_without_table(file, sample);
  const Cells above = rows.data() != all.data() ? (rows.data() - 1)->cells : Cells();
  const bool is_below_header = above.size() == rows[0].cells.size() && !above.back().empty();
  if (!skip && is_numbered_header(rows, is_below_header, layout)) rows = rows.subspan(1);
  const SampledRow* header = !skip && rows.data() != all.data() ? rows.data() - 1 : nullptr;
  if (header != nullptr) layout.skipped_lines = rows[0].number - 1;

  // The first row sets the width, less the columns at the right that are empty in every row and in the
  // header.
  std::size_t width = rows[0].cells.size();
  const auto is_empty_at_end = [&](const SampledRow& row) {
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
