#include "engine/analyses/formats/error_grid.h"

#include <algorithm>

#include "engine/quantize/measure.h"

namespace quantscope {
namespace {

using State = GridCell::State;

constexpr double kSampleValues = 2e6;
constexpr Count kMostCachedCells = 200'000;  // a cache entry is ten times as large as a cell

// A copy in memory of some of a tensor's rows, taken in evenly spaced bands.
class RowSample {
 public:
  RowSample(const TensorView& view, double share, const std::stop_token& stop) {
    constexpr Count kLongestRow = 65'536;  // a multiple of every power-of-two block up to this length
    const Count columns = std::min(view.columns(), kLongestRow);
    const auto wanted =
        std::clamp<Count>(std::llround(share * static_cast<double>(view.rows())), 1, view.rows());
    // In a strided view, each band needs one read for each column, so only one band is taken.
    const Count bands =
        columns < view.columns() ? wanted : std::min<Count>(wanted, view.is_strided() ? 1 : 16);
    const Count band_rows = wanted / bands;
    const Count band_bytes = band_rows * columns * size_of(view.info().dtype);
    values_.resize(bands * band_bytes);
    for (Count band = 0; band < bands; ++band) {
      const Count first_row = band * (view.rows() / bands) + (view.rows() / bands - band_rows) / 2;
      const Count first = first_row * view.columns();
      for (Count row = 0; row < band_rows; ++row) rows_.push_back(first_row + row);
      view.read({first, first + band_rows * columns}, &values_[band * band_bytes], stop);
    }
    source_.emplace(values_.data(), values_.size(), view.info().dtype, Shape{bands * band_rows, columns},
                    view.info().name);
  }

  [[nodiscard]] TensorView view() const { return {*source_, 0}; }

  // Returns the weights of the sampled rows and columns, given those of the whole tensor.
  [[nodiscard]] ValueWeights weights(const ValueWeights& whole) const {
    ValueWeights own{{}, {whole.columns.data(), whole.columns.data() + view().columns()}};
    for (const Count row : rows_) own.rows.push_back(whole.rows[row]);
    return own;
  }

 private:
  std::vector<Count> rows_;
  std::vector<std::byte> values_;
  std::optional<MemorySource> source_;
};

class GridRun {
 public:
  enum class Stage : std::uint8_t { all, quick, searching };

  GridRun(ErrorGrid& grid, MetricsCache* cache, Execution& execution)
      : grid_(grid), cache_(grid.cells.size() <= kMostCachedCells ? cache : nullptr), execution_(execution) {
    for (std::size_t tensor = 0; cache_ != nullptr && tensor < grid.tensors.size(); ++tensor) {
      if (grid.is_quantized(tensor)) look_up(tensor);
    }
  }

  // Returns the number of values that this stage will read, counting each pass.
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
      const std::vector<GridCell> found = measure_cells(tensor, formats, sample ? &*sample : nullptr);
      for (std::size_t i = 0; i < formats.size(); ++i) cell(tensor, formats[i]) = found[i];
      return Execution::Merge();
    });
  }

 private:
  GridCell& cell(std::size_t tensor, std::size_t format) {
    return grid_.cells[tensor * grid_.formats.size() + format];
  }

  // Measures the formats on the tensor, or on its sample if that is not null. A weighted pass also gives the
  // plain sums.
  std::vector<GridCell> measure_cells(std::size_t tensor, const std::vector<std::size_t>& formats,
                                      const RowSample* sample) {
    const SelectedTensor& selected = grid_.tensors[tensor];
    const TensorView view = sample != nullptr ? sample->view() : grid_.view(tensor);
    const State state = sample != nullptr ? State::sampled : State::measured;
    const double factor = static_cast<double>(grid_.info(tensor).elements) / static_cast<double>(view.size());
    MetricsCache* cache = sample != nullptr ? nullptr : cache_;
    std::optional<ViewWeights> weights =
        grid_.importance ? grid_.importance->weights(selected.index, grid_.view(tensor)) : std::nullopt;
    std::vector<GridCell> cells;
    if (!weights) {
      for (const ErrorMetrics& metrics : measure(view, trials_of(formats), execution_)) {
        if (cache != nullptr)
          cache->plain.store({selected, grid_.formats[formats[cells.size()]].canonical, execution_.backend()},
                             metrics);
        cells.push_back({state, metrics.sums.nonfinite > 0, metrics.dead_rows > 0,
                         factor * metrics.sums.signal, factor * metrics.sums.noise});
      }
      return cells;
    }
    if (sample != nullptr)
      weights = {sample->weights(weights->error), sample->weights(weights->cost), weights->rows_feed_softmax};
    for (const PlainAndWeighted& sums : measure_weighted(view, trials_of(formats), *weights, execution_)) {
      if (cache != nullptr)
        cache->weighted.store({selected, grid_.formats[formats[cells.size()]].canonical, execution_.backend(),
                               grid_.importance},
                              sums);
      const auto [signal, noise, cost] = sums.weighted;
      cells.push_back({state, sums.nonfinite > 0, sums.has_dead_rows, factor * sums.signal,
                       factor * sums.noise, WeightedError{factor * signal, factor * noise, factor * cost}});
    }
    return cells;
  }

  void look_up(std::size_t tensor) {
    const SelectedTensor& selected = grid_.tensors[tensor];
    const bool is_weighted = grid_.importance && grid_.importance->covers(selected.index, grid_.view(tensor));
    for (const std::size_t i : due(tensor, Stage::all)) {
      const Format& format = grid_.formats[i];
      if (const auto sums =
              cache_->weighted.find({selected, format.canonical, execution_.backend(), grid_.importance})) {
        cell(tensor, i) = {State::measured, sums->nonfinite > 0, sums->has_dead_rows,
                           sums->signal,    sums->noise,         sums->weighted};
      } else if (const auto metrics = cache_->plain.find({selected, format.canonical, execution_.backend()});
                 metrics && !is_weighted) {
        cell(tensor, i) = {State::measured, metrics->sums.nonfinite > 0, metrics->dead_rows > 0,
                           metrics->sums.signal, metrics->sums.noise};
      }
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

Selection grid_selection(const Catalog& catalog, const GridRequest& options) {
  if (!options.tensor) return select_tensors(catalog, options.rules);
  return {{{*options.tensor, output_axis(catalog, options.rules, catalog.tensors[*options.tensor])}}};
}

}  // namespace

std::string ErrorGrid::obstacle(std::size_t tensor) const {
  return tensors[tensor].kept || info(tensor).elements == 0 ? "" : quantscope::obstacle(info(tensor));
}

std::string ErrorGrid::obstacle(std::size_t tensor, std::size_t format) const {
  return at(tensor, format).state == State::unheld ? formats[format].obstacle(view(tensor).columns())
                                                   : obstacle(tensor);
}

Count ErrorGrid::quantized_values() const {
  Count values = 0;
  for (std::size_t tensor = 0; tensor < tensors.size(); ++tensor)
    values += is_quantized(tensor) ? info(tensor).elements : 0;
  return values;
}

bool ErrorGrid::has_every_figure() const {
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i].state == State::open && is_quantized(i / formats.size())) return false;
  }
  return true;
}

Work grid_work(const Catalog& catalog, const GridRequest& options) {
  Work work{.formats = options.formats, .splits_by_format = true};
  for (const SelectedTensor& tensor : grid_selection(catalog, options).tensors) {
    if (!tensor.kept && catalog.tensors[tensor.index].has_values())
      work.add_tensor(catalog.tensors[tensor.index].elements,
                      columns_of(catalog.tensors[tensor.index], tensor.axis));
  }
  return work;
}

ErrorGrid unmeasured_grid(const std::shared_ptr<const TensorSource>& source, const GridRequest& options) {
  const Selection selection = grid_selection(source->catalog(), options);
  ErrorGrid grid{source,
                 options.formats,
                 selection.tensors,
                 std::vector<GridCell>(selection.tensors.size() * options.formats.size()),
                 source->catalog().notes,
                 {},
                 options.importance};
  std::ranges::copy(selection.notes, std::back_inserter(grid.notes));
  if (options.importance)
    grid.notes.insert(grid.notes.begin(), coverage_note(*options.importance, *source, grid.tensors));
  for (std::size_t tensor = 0; tensor < grid.tensors.size(); ++tensor) {
    const Count columns = grid.is_quantized(tensor) ? grid.view(tensor).columns() : 0;
    for (std::size_t format = 0; format < grid.formats.size(); ++format) {
      if (!grid.formats[format].obstacle(columns).empty())
        grid.cells[tensor * grid.formats.size() + format].state = State::unheld;
    }
  }
  return grid;
}

ErrorGrid measure_grid(const std::shared_ptr<const TensorSource>& source, const GridRequest& options,
                       Execution& execution) {
  using enum GridRun::Stage;
  ErrorGrid grid = unmeasured_grid(source, options);
  grid.backend = execution.backend().name();
  GridRun run(grid, options.cache, execution);
  if (!options.on_stage) {
    execution.expect(run.work(all));
    run.run(all, 1);
    return grid;
  }
  execution.expect(run.work(quick) + run.work(searching));
  const double share = kSampleValues / static_cast<double>(std::max<Count>(grid.quantized_values(), 1));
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
