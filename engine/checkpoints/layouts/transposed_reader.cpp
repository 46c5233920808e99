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
#include <utility>

#include "engine/backends/host_backend.h"
#include "engine/math/coding.h"

namespace quantscope {
namespace {

// The first touch of fresh memory costs as much as filling it, so one large buffer is kept for the next band.
class BandMemory {
 public:
  static Buffer take(Count bytes) {
    if (const std::scoped_lock lock(mutex_); bytes >= kLarge && spare_.bytes() >= bytes)
      return std::exchange(spare_, {});
    Buffer buffer = allocate_on_host(bytes < kLarge ? bytes : std::max(bytes, kWithPadding));
    ask_for_huge_pages(buffer);
    return buffer;
  }

  static void give_back(Buffer buffer) {
    const std::scoped_lock lock(mutex_);
    if (buffer.bytes() >= kLarge && spare_.bytes() == 0) spare_ = std::move(buffer);
  }

 private:
  static constexpr Count kLarge = Count{4} << 20U;
  static constexpr Count kWithPadding = Count{9} << 20U;  // enough for any band of 8 MB
  static inline std::mutex mutex_;
  static inline Buffer& spare_ = *new Buffer;  // never destroyed, because threads may outlive main()
};

// Transposes a square of four items by four.
void transpose_square(const std::uint32_t* from, Count from_pitch, std::uint32_t* to, Count to_pitch) {
  using Four [[gnu::vector_size(16)]] = std::uint32_t;
  const auto row = [&](Count i) {
    Four four;
    std::memcpy(&four, from + i * from_pitch, sizeof four);
    return four;
  };
  const Four upper_left = __builtin_shufflevector(row(0), row(1), 0, 4, 1, 5);
  const Four upper_right = __builtin_shufflevector(row(0), row(1), 2, 6, 3, 7);
  const Four lower_left = __builtin_shufflevector(row(2), row(3), 0, 4, 1, 5);
  const Four lower_right = __builtin_shufflevector(row(2), row(3), 2, 6, 3, 7);
  const auto store = [&](Count i, Four four) { std::memcpy(to + i * to_pitch, &four, sizeof four); };
  store(0, __builtin_shufflevector(upper_left, lower_left, 0, 1, 4, 5));
  store(1, __builtin_shufflevector(upper_left, lower_left, 2, 3, 6, 7));
  store(2, __builtin_shufflevector(upper_right, lower_right, 0, 1, 4, 5));
  store(3, __builtin_shufflevector(upper_right, lower_right, 2, 3, 6, 7));
}

// Some columns of a matrix, row by row. Every thread that needs it helps to fill it, a tile of rows at a
// time.
class ColumnBand {
 public:
  explicit ColumnBand(Count items) : size_(items), items_(BandMemory::take(items * sizeof(std::uint32_t))) {}
  ColumnBand(const ColumnBand&) = delete;
  ColumnBand& operator=(const ColumnBand&) = delete;
  ~ColumnBand() { BandMemory::give_back(std::move(items_)); }

  [[nodiscard]] std::span<std::uint32_t> items() const {
    return {static_cast<std::uint32_t*>(items_.data()), size_};
  }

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
  Buffer items_;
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
    for (Count row = 0; row < rows; row += 4) {
      const Count count = std::min<Count>(4, rows - row);
      // The hardware does not foresee reads that are this far apart.
      for (Count ahead = row + kTileRows; ahead < std::min(rows, row + kTileRows + 4); ++ahead) {
        for (Count column = 0; column < columns + 15; column += 16)
          __builtin_prefetch(from + ahead * pitch + std::min(column, columns - 1));
      }
      Count column = 0;
      for (; count == 4 && column + 4 <= columns; column += 4)
        transpose_square(from + row * pitch + column, pitch, out + column * rows + row, rows);
      for (; column < columns; ++column) {
        for (Count i = row; i < row + count; ++i) out[column * rows + i] = from[i * pitch + column];
      }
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
