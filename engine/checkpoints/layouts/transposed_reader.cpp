#include "engine/checkpoints/layouts/transposed_reader.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace quantscope {
namespace {

struct ColumnBand {
  std::mutex filling;
  std::vector<std::uint32_t> items;  // transposed; empty until the band has been read
};

// A band lives for as long as it is among the last few that some thread has used. A weight needs three: its
// codes, its scales and its zero points.
void keep_alive(std::shared_ptr<ColumnBand> band) {
  thread_local std::array<std::shared_ptr<ColumnBand>, 3> recent;
  auto* place = std::find(recent.begin(), recent.end() - 1, band);
  *place = std::move(band);
  std::rotate(recent.begin(), place, place + 1);
}

class TransposedMatrix {
 public:
  TransposedMatrix(RangeReader stored, Count rows, Count columns)
      : stored_(std::move(stored)),
        rows_(rows),
        columns_(columns),
        band_columns_(std::clamp<Count>(kBandItems / rows, 1, columns)) {}

  void read(Range items, std::byte* out) {
    while (!items.empty()) {
      const Count column = items.begin / rows_;
      const Count first_column = column - column % columns_ % band_columns_;
      const std::shared_ptr<ColumnBand> band = band_at(first_column);
      const Count first = items.begin - first_column * rows_;
      const Count count = std::min(band->items.size() - first, items.size());
      std::memcpy(out, &band->items[first], count * sizeof(std::uint32_t));
      out += count * sizeof(std::uint32_t);
      items.begin += count;
    }
  }

 private:
  static constexpr Count kBandItems = Count{1} << 21U;

  // The columns of all matrices are counted together.
  std::shared_ptr<ColumnBand> band_at(Count first_column) {
    std::unique_lock lock(mutex_);
    std::shared_ptr<ColumnBand> band = bands_[first_column].lock();
    if (!band) bands_[first_column] = band = std::make_shared<ColumnBand>();
    lock.unlock();
    keep_alive(band);
    const std::scoped_lock filling(band->filling);
    if (const Count own = first_column % columns_; band->items.empty())
      band->items = transposed((first_column - own) * rows_, {own, std::min(own + band_columns_, columns_)});
    return band;
  }

  [[nodiscard]] std::vector<std::uint32_t> transposed(Count matrix_start, Range columns) const {
    constexpr Count kRowsAtOnce = 16;  // which fill one cache line of the result
    const Count width = columns.size();
    std::vector<std::uint32_t> band(width * rows_);
    std::vector<std::uint32_t> tile(width * std::min(kRowsAtOnce, rows_));
    for (Count first = 0; first < rows_; first += kRowsAtOnce) {
      const Count count = std::min(kRowsAtOnce, rows_ - first);
      if (width == columns_)
        stored_({matrix_start + first * width, matrix_start + (first + count) * width}, tile.data());
      for (Count row = 0; width < columns_ && row < count; ++row) {
        const Count start = matrix_start + (first + row) * columns_;
        stored_({start + columns.begin, start + columns.end}, &tile[row * width]);
      }
      for (Count column = 0; column < width; ++column) {
        for (Count row = 0; row < count; ++row)
          band[column * rows_ + first + row] = tile[row * width + column];
      }
    }
    return band;
  }

  RangeReader stored_;
  Count rows_;
  Count columns_;
  Count band_columns_;
  std::mutex mutex_;
  std::map<Count, std::weak_ptr<ColumnBand>> bands_;
};

}  // namespace

RangeReader transposed_reader(RangeReader stored, Count rows, Count columns) {
  if (rows == 1 || columns == 1) return stored;
  const auto matrix = std::make_shared<TransposedMatrix>(std::move(stored), rows, columns);
  return [matrix](Range items, void* out) { matrix->read(items, static_cast<std::byte*>(out)); };
}

}  // namespace quantscope
