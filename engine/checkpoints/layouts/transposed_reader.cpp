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

// Some columns of a matrix, transposed. Every thread that needs it helps to fill it, a tile of rows at a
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
        band_columns_(std::clamp<Count>(kBandItems / rows, 1, columns)) {}

  void read(Range items, std::byte* out) {
    while (!items.empty()) {
      const Count column = items.begin / rows_;
      const Count first_column = column - column % columns_ % band_columns_;
      const std::shared_ptr<ColumnBand> band = band_at(first_column);
      const Count first = items.begin - first_column * rows_;
      const Count count = std::min(band->items().size() - first, items.size());
      std::memcpy(out, &band->items()[first], count * sizeof(std::uint32_t));
      out += count * sizeof(std::uint32_t);
      items.begin += count;
    }
  }

 private:
  static constexpr Count kBandItems = Count{1} << 21U;
  static constexpr Count kTileRows = 16;  // which fill one cache line of the band

  // The columns of all matrices are counted together.
  std::shared_ptr<ColumnBand> band_at(Count first_column) {
    const Count own = first_column % columns_;
    const Range columns{own, std::min(own + band_columns_, columns_)};
    std::unique_lock lock(mutex_);
    std::shared_ptr<ColumnBand> band = bands_[first_column].lock();
    if (!band) bands_[first_column] = band = std::make_shared<ColumnBand>(columns.size() * rows_);
    lock.unlock();
    keep_alive(band);
    band->fill(math::divide_up(rows_, kTileRows), [&](Count tile) {
      transpose((first_column - own) * rows_, {tile * kTileRows, std::min((tile + 1) * kTileRows, rows_)},
                columns, band->items().data());
    });
    return band;
  }

  void transpose(Count matrix_start, Range rows, Range columns, std::uint32_t* band) const {
    // Long rows are padded, or those of a power of two would all compete for one set of the cache.
    const Count width = columns.size();
    const Count pitch = width == columns_ && width < 1024 ? width : width + kTileRows;
    const auto tile = scratch<std::uint32_t>(pitch * rows.size());
    const Count rows_at_once = pitch == columns_ && width == columns_ ? rows.size() : 1;
    for (Count row = 0; row < rows.size(); row += rows_at_once) {
      const Count start = matrix_start + (rows.begin + row) * columns_ + columns.begin;
      stored_({start, start + rows_at_once * width}, &tile[row * pitch]);
    }
    const auto copy_columns = [&, from = tile.get(), length = rows_](auto count) {
      for (Count column = 0; column < width; ++column) {
        std::uint32_t* to = band + column * length + rows.begin;
        for (Count row = 0; row < count; ++row) to[row] = from[row * pitch + column];
      }
    };
    rows.size() == kTileRows ? copy_columns(std::integral_constant<Count, kTileRows>())
                             : copy_columns(rows.size());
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
