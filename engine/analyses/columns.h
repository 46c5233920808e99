// One glossary for every table, so that a column has the same title, rounding and tooltip everywhere.
#pragma once

#include <algorithm>
#include <string_view>

#include "engine/quantize/error_metrics.h"
#include "engine/quantize/weighted_error.h"
#include "engine/results/table.h"

namespace quantscope {

// By its CSV name, which must be in the glossary.
Column column(std::string_view name);

std::optional<Column> find_column(std::string_view name);
// The same, in a table where it is no detail.
Column main_column(std::string_view name);

// By its CSV name: mse, sqnr_db, dead_rows...
std::function<Cell(const ErrorMetrics&)> metric_cell(std::string_view name);

// Adds metric columns. `metrics_of` gives a pointer to a row's metrics, or null where it has none.
template <class Row, class MetricsOf>
void add_metric_fields(std::vector<Field<Row>>& fields, std::initializer_list<std::string_view> names,
                       MetricsOf metrics_of) {
  for (const std::string_view name : names) {
    fields.push_back({column(name), [metrics_of, cell = metric_cell(name)](const Row& row) {
                        const ErrorMetrics* metrics = metrics_of(row);
                        return metrics != nullptr ? cell(*metrics) : Cell();
                      }});
  }
}

// Adds the weighted columns after sqnr_db. `weighted_of` gives a row's optional sums.
template <class Row, class WeightedOf>
void add_weighted_fields(std::vector<Field<Row>>& fields, WeightedOf weighted_of) {
  const auto decibels = [weighted_of](const Row& row) {
    const std::optional<WeightedError>& sums = weighted_of(row);
    return sums ? Cell(sqnr_db(sums->signal, sums->noise)) : Cell();
  };
  const auto cost = [weighted_of](const Row& row) {
    const std::optional<WeightedError>& sums = weighted_of(row);
    return sums ? Cell(sums->cost) : Cell();
  };
  const auto plain =
      std::ranges::find(fields, "sqnr_db", [](const Field<Row>& field) { return field.column.name; });
  fields.insert(plain + 1, {{column("weighted_sqnr_db"), decibels}, {column("cost"), cost}});
}

}  // namespace quantscope
