#include "engine/analyses/error_grid.h"

#include <algorithm>

#include "engine/compute/measure.h"

namespace quantscope {
namespace {

using State = GridCell::State;

constexpr double kSampleValues = 2e6;
constexpr Count kMostCachedCells = 200'000;  // a cache entry is ten times as large as a cell

// Bands of rows from all over a tensor, in memory.
class RowSample {
 public:
  RowSample(const TensorView& view, double share, const std::stop_token& stop) {
    constexpr Count kLongestRow = 65'536;  // which every block divides
    const Count columns = std::min(view.columns(), kLongestRow);
    const auto wanted =
        std::clamp<Count>(std::llround(share * static_cast<double>(view.rows())), 1, view.rows());
    // A strided band takes a read for each column.
    const Count bands =
        columns < view.columns() ? wanted : std::min<Count>(wanted, view.is_strided() ? 1 : 16);
    const Count band_rows = wanted / bands;
    const Count band_bytes = band_rows * columns * size_of(view.info().dtype);
    values_.resize(bands * band_bytes);
    for (Count band = 0; band < bands; ++band) {
      const Count first =
          (band * (view.rows() / bands) + (view.rows() / bands - band_rows) / 2) * view.columns();
      view.read({first, first + band_rows * columns}, &values_[band * band_bytes], stop);
    }
    source_.emplace(values_.data(), values_.size(), view.info().dtype, Shape{bands * band_rows, columns},
                    view.info().name);
  }

  [[nodiscard]] TensorView view() const { return {*source_, 0}; }

 private:
  std::vector<std::byte> values_;
  std::optional<MemorySource> source_;
};

class GridRun {
 public:
  enum class Stage : std::uint8_t { all, quick, searching };

  GridRun(ErrorGrid& grid, MetricsCache* cache, Execution& execution)
      : grid_(grid), cache_(grid.cells.size() <= kMostCachedCells ? cache : nullptr), execution_(execution) {
    for (std::size_t tensor = 0; tensor < grid.tensors.size(); ++tensor) {
      for (std::size_t format = 0; grid.is_quantized(tensor) && format < grid.formats.size(); ++format)
        look_up(tensor, format);
    }
  }

  // The values that are read, once for each pass.
  [[nodiscard]] Count work(Stage stage) const {
    Count values = 0;
    for (std::size_t tensor = 0; tensor < grid_.tensors.size(); ++tensor) {
      if (const std::vector<std::size_t> formats = due(tensor, stage); !formats.empty())
        values += grid_.info(tensor).elements *
                  passes_needed(grid_.view(tensor), trials_of(formats), execution_.backend());
    }
    return values;
  }

  void run(Stage stage, double share) {
    execution_.run_in_order(grid_.tensors.size(), [&](Count tensor) {
      const std::vector<std::size_t> formats = due(tensor, stage);
      if (formats.empty()) return Execution::Merge();
      grid_.source->check_unchanged(grid_.tensors[tensor].index);
      std::optional<RowSample> sample;
      if (share < 1) sample.emplace(grid_.view(tensor), share, execution_.stop_token());
      const TensorView view = sample ? sample->view() : grid_.view(tensor);
      const double factor =
          static_cast<double>(grid_.info(tensor).elements) / static_cast<double>(view.size());
      const std::vector<ErrorMetrics> metrics = measure(view, trials_of(formats), execution_);
      for (std::size_t i = 0; i < formats.size(); ++i) {
        cell(tensor, formats[i]) = {sample ? State::sampled : State::measured,
                                    factor * metrics[i].sums.signal, factor * metrics[i].sums.noise};
        if (!sample && cache_ != nullptr)
          cache_->store(grid_.tensors[tensor], grid_.formats[formats[i]], execution_.backend(), metrics[i]);
      }
      return Execution::Merge();
    });
  }

 private:
  GridCell& cell(std::size_t tensor, std::size_t format) {
    return grid_.cells[tensor * grid_.formats.size() + format];
  }

  void look_up(std::size_t tensor, std::size_t format) {
    if (!grid_.formats[format].obstacle(grid_.view(tensor).columns()).empty()) {
      cell(tensor, format).state = State::unheld;
    } else if (const auto known =
                   cache_ != nullptr
                       ? cache_->find(grid_.tensors[tensor], grid_.formats[format], execution_.backend())
                       : std::nullopt) {
      cell(tensor, format) = {State::measured, known->sums.signal, known->sums.noise};
    }
  }

  [[nodiscard]] std::vector<std::size_t> due(std::size_t tensor, Stage stage) const {
    std::vector<std::size_t> formats;
    for (std::size_t i = 0; grid_.is_quantized(tensor) && i < grid_.formats.size(); ++i) {
      const bool belongs = stage == Stage::all || (stage == Stage::searching) == grid_.formats[i].searches();
      if (belongs && grid_.at(tensor, i).state <= State::sampled) formats.push_back(i);
    }
    return formats;
  }

  [[nodiscard]] std::vector<Trial> trials_of(const std::vector<std::size_t>& formats) const {
    std::vector<Trial> trials;
    trials.reserve(formats.size());
    for (const std::size_t format : formats) trials.push_back({grid_.formats[format]});
    return trials;
  }

  ErrorGrid& grid_;
  MetricsCache* cache_;
  Execution& execution_;
};

Selection grid_selection(const Catalog& catalog, const GridOptions& options) {
  if (!options.tensor) return select_tensors(catalog, options.rules);
  return {{{*options.tensor, output_axis(catalog, options.rules, catalog.tensors[*options.tensor])}}};
}

}  // namespace

Work grid_work(const Catalog& catalog, const GridOptions& options) {
  Work work{.formats = options.formats};
  for (const SelectedTensor& tensor : grid_selection(catalog, options).tensors) {
    if (!tensor.kept && catalog.tensors[tensor.index].has_values())
      work.values += catalog.tensors[tensor.index].elements;
  }
  return work;
}

ErrorGrid measure_grid(const std::shared_ptr<const TensorSource>& source, const GridOptions& options,
                       Execution& execution) {
  using enum GridRun::Stage;
  const Selection selection = grid_selection(source->catalog(), options);
  ErrorGrid grid{source,
                 options.formats,
                 selection.tensors,
                 std::vector<GridCell>(selection.tensors.size() * options.formats.size()),
                 source->catalog().notes,
                 execution.backend().name()};
  std::ranges::copy(selection.notes, std::back_inserter(grid.notes));
  GridRun run(grid, options.cache, execution);
  if (!options.on_stage) {
    execution.expect(run.work(all));
    run.run(all, 1);
    return grid;
  }
  execution.expect(run.work(quick) + run.work(searching));
  const double share =
      kSampleValues / static_cast<double>(std::max<Count>(grid_work(source->catalog(), options).values, 1));
  const auto run_stage = [&](GridRun::Stage stage, double part) {
    if (run.work(stage) == 0) return;
    run.run(stage, part);
    options.on_stage(grid);
  };
  if (share <= 0.5) {
    run_stage(quick, share);
    run_stage(searching, share);
  }
  run_stage(quick, 1);
  run.run(searching, 1);
  return grid;
}

}  // namespace quantscope
