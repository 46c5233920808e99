#include "engine/analyses/tensor/heat_map.h"

#include <algorithm>

namespace quantscope {
namespace {

// Returns an integer that orders values by magnitude, with NaN above all. Its lowest bit keeps the sign.
std::uint32_t magnitude_key(float value) {
  const std::uint32_t bits = math::bits_of(value);
  return bits << 1U | bits >> 31U;
}

float value_of_key(std::uint32_t key) {
  const float value = math::float_from_bits(key >> 1U | key << 31U);
  return math::is_finite(value) ? value : NAN;
}

struct CellKeys {
  std::uint32_t value = 0;
  std::uint32_t error = 0;

  void raise_to(const CellKeys& other) {
    *this = {std::max(value, other.value), std::max(error, other.error)};
  }
};

Range overlap(Range a, Range b) {
  return {std::max(a.begin, b.begin), std::min(a.end, b.end)};
}

class CellFinder {
 public:
  CellFinder(const TensorMap& map, Count columns) : map_(map), columns_(columns) {}

  [[nodiscard]] Range rows_of(Range positions) const {
    return overlap({positions.begin / columns_, math::divide_up(positions.end, columns_)}, map_.region.rows);
  }

  // Returns the positions of this row that lie in the region.
  [[nodiscard]] Range shown_in(Count row) const {
    return {row * columns_ + map_.region.columns.begin, row * columns_ + map_.region.columns.end};
  }

  [[nodiscard]] bool touches(Range positions) const {
    const Range rows = rows_of(positions);
    for (Count row = rows.begin; row < rows.end; ++row) {
      if (!overlap(shown_in(row), positions).empty()) return true;
    }
    return false;
  }

  [[nodiscard]] Count first_cell_of(Count row) const {
    return (row - map_.region.rows.begin) / map_.cell_height * map_.width;
  }

  // Returns the extremes that the run contributes, for each whole row of cells that it touches.
  [[nodiscard]] std::vector<CellKeys> pool(const RoundTrip& run, Range rows) const {
    const Count base = first_cell_of(rows.begin);
    std::vector<CellKeys> cells(first_cell_of(rows.end - 1) + map_.width - base);
    for (Count row = rows.begin; row < rows.end; ++row) {
      const Count origin = shown_in(row).begin;
      Range rest = overlap(shown_in(row), {run.first, run.first + run.original.size()});
      CellKeys* line = &cells[first_cell_of(row) - base];
      for (Count cell = (rest.begin - origin) / map_.cell_width; !rest.empty(); ++cell) {
        const Count end = std::min(origin + (cell + 1) * map_.cell_width, rest.end);
        CellKeys keys = line[cell];
        for (Count i = rest.begin - run.first; i < end - run.first; ++i) {
          keys.raise_to({magnitude_key(run.original[i]), magnitude_key(run.restored[i] - run.original[i])});
        }
        line[cell] = keys;
        rest.begin = end;
      }
    }
    return cells;
  }

 private:
  const TensorMap& map_;
  Count columns_;
};

}  // namespace

TensorMap heat_map(const InspectedTensor& tensor, const Region& region, Count most_height, Count most_width,
                   Execution& execution) {
  TensorMap map{.region = region,
                .cell_height = math::divide_up(region.rows.size(), most_height),
                .cell_width = math::divide_up(region.columns.size(), most_width)};
  map.height = math::divide_up(region.rows.size(), map.cell_height);
  map.width = math::divide_up(region.columns.size(), map.cell_width);

  const CellFinder finder(map, tensor.view().columns());
  std::vector<CellKeys> cells(map.height * map.width);
  const auto pool = [&](const RoundTrip& run) -> Execution::Merge {
    const Range rows = finder.rows_of({run.first, run.first + run.original.size()});
    return [&cells, base = finder.first_cell_of(rows.begin), pooled = finder.pool(run, rows)] {
      for (std::size_t i = 0; i < pooled.size(); ++i) cells[base + i].raise_to(pooled[i]);
    };
  };
  tensor.stream(execution, pool, [&](Range positions) { return finder.touches(positions); });

  for (const CellKeys& keys : cells) {
    map.values.push_back(value_of_key(keys.value));
    map.errors.push_back(value_of_key(keys.error));
  }
  return map;
}

}  // namespace quantscope
