// One glossary for every table, so that a column has the same title, rounding and tooltip everywhere.
#pragma once

#include <algorithm>
#include <string_view>

#include "engine/quantize/error_metrics.h"
#include "engine/quantize/weighted_error.h"
#include "engine/results/table.h"

namespace quantscope {

// Returns the column with this CSV name, which must be in the glossary. find_column() accepts any name.
Column column(std::string_view name);

std::optional<Column> find_column(std::string_view name);
// Like column(), but the column is not marked as a detail, so a narrow table never hides it.
Column main_column(std::string_view name);

// Returns a function that reads the metric with this CSV name, such as mse or sqnr_db.
std::function<Cell(const ErrorMetrics&)> metric_cell(std::string_view name);

// Adds metric columns. `metrics_of` returns a pointer to a row's metrics, or null if the row has none.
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

// Adds the weighted columns after sqnr_db, which must be among the fields. `weighted_of` returns a row's
// optional weighted sums.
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
