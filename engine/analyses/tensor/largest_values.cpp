#include "engine/analyses/tensor/largest_values.h"

#include <algorithm>

#include "engine/analyses/columns.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

constexpr std::size_t kListed = 100;

struct RankedValue {
  Count position;
  float value;
  float restored;
};

void keep_largest(std::vector<RankedValue>& candidates) {
  std::sort(candidates.begin(), candidates.end(), [](const RankedValue& a, const RankedValue& b) {
    return fabsf(a.value) != fabsf(b.value) ? fabsf(a.value) > fabsf(b.value) : a.position < b.position;
  });
  candidates.resize(std::min(candidates.size(), kListed));
}

std::vector<RankedValue> largest_in(const RoundTrip& run) {
  std::vector<RankedValue> candidates;
  float bar = -1;
  for (std::size_t i = 0; i < run.original.size(); ++i) {
    const float value = run.original[i];
    if (!(fabsf(value) > bar) || !math::is_finite(value)) continue;
    candidates.push_back({run.first + i, value, run.restored[i]});
    if (candidates.size() == 2 * kListed) {
      keep_largest(candidates);
      bar = fabsf(candidates.back().value);
    }
  }
  return candidates;
}

}  // namespace

std::vector<LargeValue> largest_values(const InspectedTensor& tensor, Execution& execution) {
  std::vector<RankedValue> best;
  tensor.stream(execution, [&](const RoundTrip& run) -> Execution::Merge {
    return [&best, found = largest_in(run)] {
      best.insert(best.end(), found.begin(), found.end());
      keep_largest(best);
    };
  });

  const double energy = tensor.metrics(execution).sums.signal;
  const Count columns = tensor.view().columns();
  std::vector<LargeValue> values;
  double cumulative = 0;
  for (const auto& [position, value, restored] : best) {
    const double share = energy > 0 ? std::min(std::pow(static_cast<double>(value), 2) / energy, 1.0) : 0;
    cumulative = std::min(cumulative + share, 1.0);
    values.push_back({values.size() + 1, tensor.view().index_at(position), position / columns,
                      position % columns, value, restored, share, cumulative});
  }
  return values;
}

Table largest_table(std::vector<LargeValue> values) {
  using Row = const LargeValue&;
  return make_table<LargeValue>(
      std::move(values),
      {{column("rank"), [](Row row) { return count_cell(row.rank); }},
       {column("index"), [](Row row) { return index_text(row.index); }},
       {column("row"), [](Row row) { return count_cell(row.row); }},
       {column("column"), [](Row row) { return count_cell(row.column); }},
       {column("value"), [](Row row) { return float_cell(row.value); }},
       {column("restored"), [](Row row) { return float_cell(row.restored); }},
       {column("error"), [](Row row) { return float_cell(row.restored - row.value); }},
       {column("energy_share"), [](Row row) { return row.energy_share; }},
       {column("cumulative_energy_share"), [](Row row) { return row.cumulative_energy_share; }}});
}

std::string index_text(const Shape& index) {
  return index.empty() ? "[]" : "[" + join(split(shape_text(index), 'x'), ", ") + "]";
}

}  // namespace quantscope
