#include "engine/quantize/row_statistics.h"

#include <algorithm>
#include <cmath>

namespace quantscope {

void RowTally::add(const math::ErrorSums& row) {
  merge(sums, row);
  if (row.nonzero == 0) return;
  if (row.zeroed == row.nonzero) ++dead_rows;
  if (row.noise == 0) {
    ++exact_rows;
    return;
  }
  const double decibels = sqnr_db(row.signal, row.noise);
  worst_db = std::min(worst_db, decibels);
  hundredths_of_db.push_back(static_cast<int>(std::lround(decibels * 100)));
}

RunRows::RunRows(std::span<const math::ErrorSums> rows, bool begins_row)
    : begins_row(begins_row), first(rows.front()) {
  if (rows.size() < 2) return;
  middle.hundredths_of_db.reserve(rows.size() - 2);
  for (const math::ErrorSums& row : rows.subspan(1, rows.size() - 2)) middle.add(row);
  last = rows.back();
}

void RowStatistics::add(const RunRows& run) {
  if (run.begins_row) close_row();
  merge(open_row_, run.first);
  if (!run.last) return;
  close_row();
  add(run.middle);
  open_row_ = *run.last;
}

ErrorMetrics RowStatistics::finish(Count elements) {
  close_row();
  ErrorMetrics metrics{.sums = total_.sums, .elements = elements, .dead_rows = total_.dead_rows};
  if (inexact_rows_ + total_.exact_rows > 0) {
    metrics.worst_row_sqnr_db = total_.worst_db;
    metrics.median_row_sqnr_db = std::max(median_db(), total_.worst_db);  // rounding must not put it below
  }
  return metrics;
}

void RowStatistics::close_row() {
  RowTally tally;
  tally.add(open_row_);
  add(tally);
  open_row_ = {};
}

void RowStatistics::add(const RowTally& tally) {
  merge(total_.sums, tally.sums);
  total_.exact_rows += tally.exact_rows;
  total_.dead_rows += tally.dead_rows;
  total_.worst_db = std::min(total_.worst_db, tally.worst_db);
  inexact_rows_ += tally.hundredths_of_db.size();
  for (const int bin : tally.hundredths_of_db) {
    if (histogram_.empty()) lowest_bin_ = bin;
    for (; bin < lowest_bin_; --lowest_bin_) histogram_.push_front(0);
    const auto index = static_cast<std::size_t>(bin - lowest_bin_);
    if (index >= histogram_.size()) histogram_.resize(index + 1);
    ++histogram_[index];
  }
}

double RowStatistics::median_db() const {
  const Count lower_median = (inexact_rows_ + total_.exact_rows - 1) / 2;
  Count seen = 0;
  int bin = lowest_bin_;
  for (const Count rows : histogram_) {
    seen += rows;
    if (seen > lower_median) return bin / 100.0;
    ++bin;
  }
  return std::numeric_limits<double>::infinity();
}

}  // namespace quantscope
