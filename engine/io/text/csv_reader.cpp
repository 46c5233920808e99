#include "engine/io/text/csv_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "engine/core/text.h"
#include "engine/io/text/text_cells.h"
#include "engine/io/text/text_lines.h"

namespace quantscope {
namespace {

constexpr Count kLargestFile = Count{16} << 20U;

// A quote that opens a field but does not close at its end, as in `"a"b` or in a file that was cut short, is
// dropped.
std::string without_stray_quotes(std::string_view cell) {
  std::string field(cell);
  if (field.starts_with('"')) std::erase(field, '"');
  return std::string(trim(field));
}

// Records whose fields are all blank are left out.
std::vector<CsvColumns::Record> split_records(const InputFile& file, char separator) {
  // The first two bytes decide, so that control characters in the lines above the header do no harm.
  const TextEncoding encoding =
      text_encoding_of(file.read_text({0, std::min<Count>(file.size(), 2)})).value_or(TextEncoding::bytes);
  std::vector<CsvColumns::Record> records;
  std::vector<std::string_view> cells;
  for (TextLines lines(file, encoding, separator); lines.next();) {
    split_cells(lines.text(), separator, cells);
    CsvColumns::Record record{lines.number()};
    for (const std::string_view cell : cells) record.fields.push_back(without_stray_quotes(cell));
    if (!join(record.fields, "").empty()) records.push_back(std::move(record));
  }
  return records;
}

}  // namespace

CsvColumns::CsvColumns(const std::filesystem::path& path, std::vector<std::string> names,
                       const std::string& kind, const std::vector<std::string>& optional)
    : file_(path), names_(std::move(names)), required_(names_.size()) {
  const std::string required = join_as_prose(names_);
  names_.insert(names_.end(), optional.begin(), optional.end());
  if (file_.size() > kLargestFile)
    file_.fail(fmt::format("not {}: it is over {}", kind, short_bytes(kLargestFile)));
  for (const char separator : {',', ';', '\t'}) {
    if (!take_rows(split_records(file_, separator))) continue;
    if (rows_.empty()) file_.fail(fmt::format("not {}: it has no rows", kind));
    return;
  }
  file_.fail(fmt::format("not {}: no line names the columns {}", kind, required));
}

bool CsvColumns::take_rows(const std::vector<Record>& records) {
  std::vector<std::size_t> places;
  const Record* header = nullptr;
  for (const Record& record : records) {
    if (header == nullptr) {
      places.clear();
      for (const std::string& name : names_) {
        const auto place = std::find_if(record.fields.begin(), record.fields.end(),
                                        [&](const std::string& field) { return lower_case(field) == name; });
        places.push_back(static_cast<std::size_t>(place - record.fields.begin()));
      }
      if (std::ranges::max(std::span(places).first(required_)) < record.fields.size()) header = &record;
    } else if (record.fields != header->fields) {  // concatenated files repeat the header
      // A row's last field may have been cut short, so one more field must follow those that we use, if the
      // header has one.
      const std::size_t needed =
          std::min(std::ranges::max(std::span(places).first(required_)) + 2, header->fields.size());
      if (record.fields.size() < needed) {
        file_.fail(fmt::format("line {} has {}, and the header has {}", record.line,
                               counted(record.fields.size(), "field"), header->fields.size()));
      }
      rows_.push_back({record.line});
      for (const std::size_t place : places) {
        const bool is_whole = place < header->fields.size() &&
                              std::min(place + 2, header->fields.size()) <= record.fields.size();
        rows_.back().fields.push_back(is_whole ? record.fields[place] : "");
      }
    }
  }
  return header != nullptr;
}

const std::string& CsvColumns::text(std::size_t row, const std::string& name) const {
  return rows_[row].fields.at(
      static_cast<std::size_t>(std::find(names_.begin(), names_.end(), name) - names_.begin()));
}

// A whole number has no decimals, so any mark that three digits follow groups thousands.
Count CsvColumns::count(std::size_t row, const std::string& name) const {
  std::string digits = text(row, name);
  for (const std::string_view space : {"\u00A0", "\u202F"}) {
    for (auto at = digits.find(space); at != std::string::npos; at = digits.find(space))
      digits.erase(at, space.size());
  }
  if (digits.ends_with(".0")) digits.resize(digits.size() - 2);
  for (std::size_t end = digits.size();
       end > 4 && std::string_view(",. '").find(digits[end - 4]) != std::string_view::npos; end -= 4) {
    digits.erase(end - 4, 1);
  }
  const std::optional<Count> value = parse_count(digits);
  if (!value) reject(row, name, "a whole number in full");
  return *value;
}

double CsvColumns::positive_number(std::size_t row, const std::string& name) const {
  const double value = parse_finite(join(split(text(row, name), ','), ".")).value_or(0);
  if (value <= 0) reject(row, name, "a number above zero");
  return value;
}

void CsvColumns::reject(std::size_t row, const std::string& name, const char* expected) const {
  file_.fail(
      fmt::format("line {}: {} must be {}, not '{}'", rows_[row].line, name, expected, text(row, name)));
}

}  // namespace quantscope
