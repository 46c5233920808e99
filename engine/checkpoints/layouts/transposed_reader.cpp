#include "engine/checkpoints/layouts/transposed_reader.h"

#include <algorithm>
#include <array>
#include <condition_variable>
#include <cstring>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <span>

#include "engine/checkpoints/layouts/scratch.h"
#include "engine/math/portable.h"

namespace quantscope {
namespace {

// Some columns of a matrix, row by row. Every thread that needs it helps to fill it, a tile of rows at a
// time.
class ColumnBand {
 public:
  explicit ColumnBand(Count items) : size_(items), items_(scratch<std::uint32_t>(items)) {}

  [[nodiscard]] std::span<std::uint32_t> items() const { return {items_.get(), size_}; }

  // Returns once all tiles are filled, and throws if any has failed.
  void fill(Count tiles, const std::function<void(Count tile)>& fill_tile) {
    std::unique_lock lock(mutex_);
    while (begun_ < tiles && !failure_) {
      const Count tile = begun_++;
      lock.unlock();
      std::exception_ptr failure;
      try {
        fill_tile(tile);
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      if (failure) failure_ = failure;
      ++ended_;
    }
    all_ended_.notify_all();
    all_ended_.wait(lock, [this] { return ended_ == begun_; });
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  Count size_;
  Scratch<std::uint32_t> items_;
  std::mutex mutex_;
  std::condition_variable all_ended_;
  Count begun_ = 0;
  Count ended_ = 0;
  std::exception_ptr failure_;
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
        band_columns_(std::clamp<Count>(kBandItems / rows, 1, columns)),
        pitch_(band_columns_ < kLongRow ? band_columns_ : band_columns_ + kTileRows) {}

  // The columns of all matrices are counted together.
  void read(Range items, std::uint32_t* out) {
    while (!items.empty()) {
      const Count column = items.begin / rows_;
      const Count within = column % columns_ % band_columns_;
      const std::shared_ptr<ColumnBand> band = band_at(column - within);
      const Range rows{items.begin % rows_, std::min(rows_, items.begin % rows_ + items.size())};
      const Count columns =
          rows.size() < rows_
              ? 1
              : std::min({items.size() / rows_, band_columns_ - within, columns_ - column % columns_});
      transpose(&band->items()[rows.begin * pitch_ + within], rows.size(), columns, out);
      out += rows.size() * columns;
      items.begin += rows.size() * columns;
    }
  }

 private:
  static constexpr Count kBandItems = Count{1} << 21U;
  static constexpr Count kTileRows = 16;
  // Long rows are padded, or those of a power of two would all compete for one set of the cache.
  static constexpr Count kLongRow = 256;

  std::shared_ptr<ColumnBand> band_at(Count first_column) {
    std::unique_lock lock(mutex_);
    std::shared_ptr<ColumnBand> band = bands_[first_column].lock();
    if (!band) bands_[first_column] = band = std::make_shared<ColumnBand>(pitch_ * rows_);
    lock.unlock();
    keep_alive(band);
    const Count own = first_column % columns_;
    const Count width = std::min(band_columns_, columns_ - own);
    band->fill(math::divide_up(rows_, kTileRows), [&](Count tile) {
      const Count end = std::min((tile + 1) * kTileRows, rows_);
      const Count rows_at_once = width == columns_ ? end - tile * kTileRows : 1;
      for (Count row = tile * kTileRows; row < end; row += rows_at_once) {
        const Count start = (first_column - own) * rows_ + row * columns_ + own;
        std::uint32_t* first = &band->items()[row * pitch_];
        stored_({start, start + rows_at_once * width}, first);
        for (Count i = rows_at_once; pitch_ > width && --i > 0;)
          std::memmove(first + i * pitch_, first + i * width, width * sizeof *first);
      }
    });
    return band;
  }

  void transpose(const std::uint32_t* from, Count rows, Count columns, std::uint32_t* out) const {
    const Count pitch = pitch_;
    Count first = 0;
    for (; first + kTileRows <= rows; first += kTileRows) {
      for (Count column = 0; column < columns; ++column) {
        for (Count row = 0; row < kTileRows; ++row)
          out[column * rows + first + row] = from[(first + row) * pitch + column];
      }
    }
    for (; first < rows; ++first) {
      for (Count column = 0; column < columns; ++column)
        out[column * rows + first] = from[first * pitch + column];
    }
  }

  RangeReader stored_;
  Count rows_;
  Count columns_;
  Count band_columns_;
  Count pitch_;  // the distance between a band's rows
  std::mutex mutex_;
  std::map<Count, std::weak_ptr<ColumnBand>> bands_;
};

}  // namespace

RangeReader transposed_reader(RangeReader stored, Count rows, Count columns) {
  if (rows == 1 || columns == 1) return stored;
  const auto matrix = std::make_shared<TransposedMatrix>(std::move(stored), rows, columns);
  return [matrix](Range items, void* out) { matrix->read(items, static_cast<std::uint32_t*>(out)); };
}

}  // namespace quantscope
