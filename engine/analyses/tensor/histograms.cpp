#include "engine/analyses/tensor/histograms.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "engine/analyses/columns.h"
#include "engine/core/error.h"
#include "engine/formats/gguf_types.h"
#include "engine/math/codes.h"
#include "engine/quantize/absmax_scan.h"

namespace quantscope {
namespace {

constexpr std::size_t kBins = 201;  // odd, so that a symmetric range has a bin centred on zero

// Counts `value_at(i)` over a run, and returns the merge that adds those counts to the histogram.
template <class ValueAt>
Execution::Merge count_run(Histogram& histogram, std::size_t count, const ValueAt& value_at) {
  const auto [low, high] = histogram.range;
  const double bins_per_unit = kBins / (high - low);
  std::vector<Count> counts(kBins + 1);  // the last is for the upper edge itself
  Count finite = count;
  for (std::size_t i = 0; i < count; ++i) {
    const double value = value_at(i);
    if (value >= low && value <= high) {
      ++counts[static_cast<std::size_t>(static_cast<int>((value - low) * bins_per_unit))];
    } else if (!std::isfinite(value)) {
      --finite;
    }
  }
  return [&histogram, counts = std::move(counts), finite] {
    for (std::size_t bin = 0; bin <= kBins; ++bin) histogram.counts[std::min(bin, kBins - 1)] += counts[bin];
    histogram.finite += finite;
  };
}

Histogram empty_histogram(Interval range) {
  if (!(range.high > range.low) || !std::isfinite(range.high - range.low) ||
      !std::isfinite(kBins / (range.high - range.low))) {
    throw Error(fmt::format("the range from {} to {} is empty or not finite", range.low, range.high));
  }
  return {.range = range, .counts = std::vector<Count>(kBins)};
}

Interval with_some_width(Interval range) {
  if (range.low > range.high) range = {0, 0};
  if (range.low < range.high) return range;
  const double margin = range.low == 0 ? 1 : std::abs(range.low) / 2;
  return {range.low - margin, range.high + margin};
}

Interval value_range(const TensorView& view, Execution& execution) {
  Interval range{FLT_MAX, -FLT_MAX};
  stream_round_trip(view, nullptr, execution, [&](const RoundTrip& run) -> Execution::Merge {
    float low = FLT_MAX;
    float high = -FLT_MAX;
    for (const float value : run.original) {
      if ((value < low || value > high) && math::is_finite(value)) [[unlikely]] {
        low = std::min(low, value);
        high = std::max(high, value);
      }
    }
    return [&range, low, high] {
      range = {std::min<double>(range.low, low), std::max<double>(range.high, high)};
    };
  });
  return with_some_width(range);
}

// Returns the index of a block whose absmax is within 1 % of the median of the non-zero absmax values.
Count typical_block(const TensorView& view, const Blocks& blocks, Execution& execution) {
  struct Bucket {
    Count blocks = 0;
    Count example = 0;
  };
  std::vector<Bucket> buckets(std::size_t{1} << 15U);
  Count index = 0;
  Count nonzero = 0;
  scan_block_absmax(view, {{blocks}}, execution, [&](std::size_t, std::span<const float> batch) {
    for (const float absmax : batch) {
      if (Bucket& bucket = buckets[math::bits_of(absmax) >> 16U]; absmax > 0) {
        bucket = {bucket.blocks + 1, index};
        ++nonzero;
      }
      ++index;
    }
  });
  Count seen = 0;
  return std::ranges::find_if(buckets,
                              [&](const Bucket& bucket) { return 2 * (seen += bucket.blocks) >= nonzero; })
      ->example;
}

std::vector<float> typical_levels(const InspectedTensor& tensor, Execution& execution) {
  if (tensor.candidate().other() != nullptr || code_levels(tensor.format().coding()).empty()) return {};
  const Quantizer& quantizer = tensor.quantizer(execution);
  execution.expect(tensor.view().size());
  const Count block = typical_block(tensor.view(), quantizer.blocks, execution);
  const Count position = quantizer.blocks.begin_of(block);
  math::CodingArgs coding = quantizer.coding;
  coding.group_absmax = quantizer.group_absmax.data();
  std::vector<float> levels;
  const auto note_levels = [&](const RoundTrip& run) {
    coding.group_phase = quantizer.blocks.index_at(run.first);
    const Count within = block - coding.group_phase;
    for (const CodeLevel& each : code_levels(coding)) {
      levels.push_back(
          coding.gguf != nullptr
              ? coding.gguf->value(&run.codes[within * coding.gguf->block_bytes], each.code)
              : math::decode(coding, each.code, math::load_scale(coding, run.scales.data(), within)));
    }
    return Execution::Merge();
  };
  tensor.stream(execution, note_levels,
                [&](Range run) { return run.begin <= position && position < run.end; });
  std::ranges::sort(levels);
  return levels;
}

}  // namespace

double Histogram::edge(std::size_t bin) const {
  return std::lerp(range.low, range.high, static_cast<double>(bin) / static_cast<double>(counts.size()));
}

Histogram value_histogram(const TensorView& view, std::optional<Interval> range, Execution& execution) {
  const TensorView stored = view.in_stored_order();
  execution.expect(stored.size() * (range ? 1 : 2));
  Histogram histogram = empty_histogram(range ? *range : value_range(stored, execution));
  stream_round_trip(stored, nullptr, execution, [&](const RoundTrip& run) {
    return count_run(histogram, run.original.size(), [&](std::size_t i) { return run.original[i]; });
  });
  return histogram;
}

Histogram value_histogram(const InspectedTensor& tensor, std::optional<Interval> range,
                          Execution& execution) {
  Histogram histogram = value_histogram(tensor.view(), range, execution);
  histogram.levels = typical_levels(tensor, execution);
  return histogram;
}

Histogram histogram_around_levels(const InspectedTensor& tensor, Execution& execution) {
  std::vector<float> levels = typical_levels(tensor, execution);
  const double reach =
      levels.empty() ? 0 : 1.25 * std::max(std::abs(levels.front()), std::abs(levels.back()));
  Histogram histogram = value_histogram(
      tensor.view(), reach > 0 ? std::optional(Interval{-reach, reach}) : std::nullopt, execution);
  histogram.levels = std::move(levels);
  return histogram;
}

Histogram error_histogram(const InspectedTensor& tensor, std::optional<Interval> range,
                          Execution& execution) {
  if (!range) {
    // The margin covers a backend that rounded the largest error to float32.
    const double largest = tensor.metrics(execution).sums.max_abs_error * (1 + 1e-6);
    range = with_some_width({-largest, largest});
  }
  Histogram histogram = empty_histogram(*range);
  tensor.stream(execution, [&](const RoundTrip& run) {
    return count_run(histogram, run.original.size(), [&](std::size_t i) {
      return static_cast<double>(run.restored[i]) - static_cast<double>(run.original[i]);
    });
  });
  return histogram;
}

Table histogram_table(const Histogram& histogram) {
  const auto owner = std::make_shared<const Histogram>(histogram);
  std::vector<std::size_t> bins(histogram.counts.size());
  std::iota(bins.begin(), bins.end(), 0);
  std::vector<Field<std::size_t>> fields = {
      {column("bin_low"), [owner](std::size_t bin) { return owner->edge(bin); }},
      {column("bin_high"), [owner](std::size_t bin) { return owner->edge(bin + 1); }},
      {column("count"), [owner](std::size_t bin) { return count_cell(owner->counts[bin]); }},
      {column("share"), [owner](std::size_t bin) {
         return static_cast<double>(owner->counts[bin]) /
                static_cast<double>(std::max<Count>(owner->finite, 1));
       }}};
  const auto levels_in = [owner](std::size_t bin) -> Cell {
    const bool is_last = bin + 1 == owner->counts.size();
    return std::count_if(owner->levels.begin(), owner->levels.end(), [&](double level) {
      return level >= owner->edge(bin) &&
             (is_last ? level <= owner->range.high : level < owner->edge(bin + 1));
    });
  };
  if (!histogram.levels.empty()) fields.push_back({column("levels"), levels_in});
  return make_table(std::move(bins), std::move(fields));
}

std::vector<CodeUse> code_use(const InspectedTensor& tensor, Execution& execution) {
  using Counts = std::array<Count, 256>;  // by the code's low byte
  Counts totals{};
  tensor.stream(execution, [&](const RoundTrip& run) -> Execution::Merge {
    const math::Coding coding = tensor.format().coding();
    Counts counts{};
    std::vector<std::int8_t> of_gguf(coding.gguf != nullptr ? run.original.size() : 0);
    if (coding.gguf != nullptr)
      coding.gguf->codes(run.codes.data(), of_gguf.size() / coding.gguf->block_values, of_gguf.data());
    for (std::size_t i = 0; i < run.original.size(); ++i) {
      if (math::is_finite(run.original[i]))
        ++counts[static_cast<std::uint8_t>(of_gguf.empty() ? math::load_code(coding, run.codes.data(), i)
                                                           : of_gguf[i])];
    }
    return [&totals, counts] {
      std::transform(totals.begin(), totals.end(), counts.begin(), totals.begin(), std::plus());
    };
  });
  const Count finite = std::max<Count>(std::accumulate(totals.begin(), totals.end(), Count{0}), 1);
  std::vector<CodeUse> codes;
  for (const CodeLevel& level : code_levels(tensor.quantizer(execution).coding)) {
    const Count count = totals[static_cast<std::uint8_t>(level.code)];
    codes.push_back({level, count, static_cast<double>(count) / static_cast<double>(finite)});
  }
  return codes;
}

Table code_table(const std::vector<CodeUse>& codes) {
  return make_table<CodeUse>(
      codes, {{column("code"), [](const CodeUse& use) { return std::int64_t{use.code.code}; }},
              {column("level"), [](const CodeUse& use) { return float_cell(use.code.level); }},
              {column("count"), [](const CodeUse& use) { return count_cell(use.count); }},
              {column("share"), [](const CodeUse& use) { return use.share; }}});
}

}  // namespace quantscope
