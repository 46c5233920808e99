#include "engine/analyses/tensor/error_profile.h"

#include <algorithm>

#include "engine/analyses/columns.h"

namespace quantscope {

std::vector<ProfileLine> error_profile(const InspectedTensor& tensor, Direction direction,
                                       Execution& execution) {
  constexpr Count kMostLines = 65'536;
  const TensorView& view = tensor.view();
  const bool by_row = direction == Direction::rows;
  const Count extent = by_row ? view.rows() : view.columns();
  const Count width = math::divide_up(extent, kMostLines);

  std::vector<ProfileLine> lines(math::divide_up(extent, width));
  for (Count i = 0; i < lines.size(); ++i) {
    lines[i].covers = {i * width, std::min((i + 1) * width, extent)};
    lines[i].metrics.elements = lines[i].covers.size() * (view.size() / extent);
  }
  // In both directions, each `stretch` consecutive positions belong to one line, and the lines repeat after
  // `period` positions.
  const Count period = by_row ? view.size() : view.columns();
  const Count stretch = by_row ? width * view.columns() : width;

  tensor.stream(execution, [&](const RoundTrip& run) -> Execution::Merge {
    Count phase = run.first % period;
    const Count first_line = phase / stretch;
    std::vector<math::ErrorSums> sums(std::min<Count>(lines.size(), 2 * (run.original.size() / stretch) + 3));
    Count left = std::min((first_line + 1) * stretch, period) - phase;
    for (std::size_t i = 0, slot = 0; i < run.original.size();) {
      const Count end = std::min<Count>(i + left, run.original.size());
      math::ErrorSums line = sums[slot];
      for (; i < end; ++i) math::add_error(line, run.original[i], run.restored[i]);
      sums[slot] = line;
      slot = slot + 1 == lines.size() ? 0 : slot + 1;
      phase = phase + left == period ? 0 : phase + left;
      left = std::min(stretch, period - phase);
    }
    return [&lines, first_line, sums = std::move(sums)] {
      for (std::size_t slot = 0; slot < sums.size(); ++slot) {
        merge(lines[(first_line + slot) % lines.size()].metrics.sums, sums[slot]);
      }
    };
  });
  return lines;
}

Table profile_table(std::vector<ProfileLine> lines) {
  std::vector<Field<ProfileLine>> fields = {
      {column("first"), [](const ProfileLine& line) { return count_cell(line.covers.begin); }},
      {column("last"), [](const ProfileLine& line) { return count_cell(line.covers.end - 1); }}};
  add_metric_fields(fields, {"sqnr_db", "rms", "rmse", "max_abs_error", "zeroed_share"},
                    [](const ProfileLine& line) { return &line.metrics; });
  for (auto& field : fields) field.column.detail = false;
  return make_table(std::move(lines), std::move(fields));
}

}  // namespace quantscope
