#pragma once

#include <set>
#include <string>
#include <vector>

#include "engine/results/table.h"

namespace quantscope::ui {

struct Arrangement {
  // A row is shown if each word occurs in one of its text cells. In a table with no names, numbers count too.
  std::vector<std::string> words;
  std::set<std::size_t> hidden_rows;
  int sort_column = -1;
  bool descending = false;

  [[nodiscard]] bool changes_nothing() const {
    return words.empty() && hidden_rows.empty() && sort_column < 0;
  }
};

// The rows that pass the filter, sorted on their raw values. Empty cells go last either way.
std::vector<std::size_t> row_order(const Table& table, const Arrangement& arrangement);

}  // namespace quantscope::ui
