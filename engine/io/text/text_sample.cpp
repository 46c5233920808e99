#include "engine/io/text/text_sample.h"

#include <algorithm>

#include "engine/io/text/text_cells.h"

namespace quantscope {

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

std::vector<CellRow> rows_under(const std::vector<SampledLine>& sample, char separator) {
  std::vector<CellRow> rows;
  for (const SampledLine& line : sample) {
    split_cells(line.text, separator, rows.emplace_back(CellRow{line.number}).cells);
    if (std::ranges::all_of(rows.back().cells, &std::string_view::empty)) rows.pop_back();
  }
  return rows;
}

bool is_whole_text(std::string_view cell) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  return !cell.empty() && cell.find_first_not_of("0123456789") == std::string_view::npos;
}

}  // namespace quantscope
