#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/results/table.h"

namespace quantscope::ui {

struct Arrangement {
  // A row is shown if each word occurs in one of its text cells. In a table with no names, numbers count too.
  std::vector<std::string> words;
  std::function<bool(std::size_t row)> admits;  // If this is set, it must also accept the row.
  int sort_column = -1;
  bool descending = false;

  [[nodiscard]] bool changes_nothing() const { return words.empty() && !admits && sort_column < 0; }
};

// The rows that pass the filter, sorted on their raw values. Empty cells go last either way.
std::vector<std::size_t> row_order(const Table& table, const Arrangement& arrangement);

}  // namespace quantscope::ui
