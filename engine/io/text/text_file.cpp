#include "engine/io/text/text_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/core/text.h"
#include "engine/io/spool.h"
#include "engine/io/text/printed_array.h"
#include "engine/io/text/text_layout.h"
#include "engine/io/text/text_layout_error.h"

namespace quantscope {
namespace {

class ValueSpool {
 public:
  void add(double value) {
    pending_.push_back(value);
    if (pending_.size() == 8192) flush();
  }

  Shard finish(const SharedFile& file, const Shape& shape, std::string note) {
    flush();
    const RangeReader bytes = [values = values_](Range range, void* out) { values->read(range, out); };
    return {file,
            {{float_tensor_info(file->path().stem().string(), shape, DType::f64), file,
              values_in_bytes(bytes, 0, sizeof(double))}},
            {std::move(note)}};
  }

 private:
  void flush() {
    if (!pending_.empty()) values_->append(pending_.data(), pending_.size() * sizeof(double));
    pending_.clear();
  }

  std::shared_ptr<Spool> values_ = std::make_shared<Spool>();
  std::vector<double> pending_;
};

class TextTable {
 public:
  TextTable(const InputFile& file, const TextLayout& layout)
      : file_(file), layout_(layout), width_(layout.is_numeric.size()) {}

  void add_line(Count number, std::string_view line) {
    split_cells(line, layout_.dialect.separator, cells_);
    // A row of empty cells is skipped, except in a table of one column, where pandas writes a missing value
    // as "".
    if (width_ > 1 && std::ranges::all_of(cells_, &std::string_view::empty)) {
      ++open_gap_;
      return;
    }
    empty_rows += std::exchange(open_gap_, 0);
    if (rows++ == 0) first_line_ = number;
    while (cells_.size() > width_ && cells_.back().empty()) cells_.pop_back();
    if (cells_.size() != width_) {
      fail(number, fmt::format("it has {}, but line {} has {}; give every row the same number",
                               counted(cells_.size(), "cell"), first_line_, width_));
    }
    for (std::size_t i = 0; i < width_; ++i) {
      if (!layout_.is_numeric[i]) continue;
      const std::optional<double> value = number_in_cell(cells_[i], layout_.dialect);
      if (!value && !cells_[i].empty())
        fail(number, fmt::format("'{}' in column {} is not a number; mend or remove it",
                                 cells_[i].substr(0, 40), i + 1));
      values.add(value.value_or(NAN));
    }
  }

  // In a table of one column, a spreadsheet writes an empty cell as a blank line.
  void add_blank_line() { open_gap_ += width_ == 1 ? 1 : 0; }

  ValueSpool values;
  Count rows = 0;
  Count empty_rows = 0;  // not counting those at the end of the file

 private:
  [[noreturn]] void fail(Count line, const std::string& cause) const {
    throw TextLayoutError(
        fmt::format("{}: line {}: {}. {} To read it otherwise, open text:OPTION=VALUE:PATH with separator, "
                    "decimal, skip or index",
                    file_.path().string(), line, cause, layout_.description()));
  }

  const InputFile& file_;
  const TextLayout& layout_;
  std::size_t width_;
  Count first_line_ = 0;
  Count open_gap_ = 0;
  std::vector<std::string_view> cells_;
};

}  // namespace

Shard read_text_table(const SharedFile& file, OptionValues options) {
  options.merge(parse_options({}, text_options(), "text"));
  const std::optional<TextEncoding> encoding =
      text_encoding_of(file->read_text({0, std::min<Count>(file->size(), 256)}));
  if (!encoding) file->fail("this is not text, so it takes no text options");
  if (options == parse_options({}, text_options(), "text") && is_printed_array(*file, *encoding)) {
    ValueSpool values;
    const Shape shape = read_printed_array(*file, *encoding, [&](double value) { values.add(value); });
    return values.finish(file, shape, "Read as a printed array, with the digits that were printed.");
  }
  const TextLayout layout = infer_text_layout(*file, *encoding, options);
  TextTable table(*file, layout);
  for (TextLines lines(*file, *encoding); lines.next();) {
    if (lines.number() <= layout.skipped_lines) continue;
    if (trim(lines.text()).empty()) table.add_blank_line();
    if (!is_empty_line(lines.text())) table.add_line(lines.number(), lines.text());
  }

  const auto columns = static_cast<Count>(std::ranges::count(layout.is_numeric, true));
  const Shape shape =
      table.rows == 1 || columns == 1 ? Shape{table.rows * columns} : Shape{table.rows, columns};
  Shard shard = table.values.finish(file, shape, layout.description());
  if (table.empty_rows > 0)
    shard.notes.emplace_back("Left out " + counted(table.empty_rows, "row") + " of nothing but empty cells.");
  if (!layout.remark.empty()) shard.notes.emplace_back(layout.remark);
  for (const std::string& doubt : layout.doubts)
    shard.notes.emplace_back(NoticeKind::ambiguous, "Ambiguous: " + doubt + ".");
  return shard;
}

}  // namespace quantscope
