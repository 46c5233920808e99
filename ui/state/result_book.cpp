#include "ui/state/result_book.h"

#include <algorithm>

#include <cmath>
#include "engine/core/text.h"

namespace quantscope::ui {
namespace {

void keep_as_outdated(SavedResult& result) {
  constexpr const char* kOutdated = "An input has changed since this was made.";
  result.is_kept = true;
  if (!result.notes.starts_with(kOutdated)) result.notes = trim(kOutdated + (' ' + result.notes));
}

// A file has no NaN, but an empty cell.
bool are_equal_cells(const Cell& a, const Cell& b) {
  const auto is_empty = [](const Cell& cell) {
    return cell.index() == 0 || std::isnan(number_in(cell).value_or(0));
  };
  return a == b || (is_empty(a) && is_empty(b));
}

bool are_equal_tables(const SavedTable& a, const SavedTable& b) {
  const std::size_t width = a.table.columns.size();
  if (a.command != b.command || a.table.rows != b.table.rows || width != b.table.columns.size()) return false;
  for (std::size_t i = 0; i < a.table.rows * width; ++i) {
    if (!are_equal_cells(a.table.cell(i / width, i % width), b.table.cell(i / width, i % width)))
      return false;
  }
  return true;
}

}  // namespace

bool reads_source(const SavedResult& result) {
  return options_of(result.tables.front().command).contains("SOURCE");
}

bool have_same_content(const SavedResult& a, const SavedResult& b) {
  return a.page == b.page && a.finding == b.finding &&
         std::ranges::equal(a.tables, b.tables, are_equal_tables);
}

ResultBook::ResultBook(const Workspace& workspace) : workspace_(workspace) {
  connect(&workspace, &Workspace::source_changed, this, &ResultBook::follow_source);
  connect(&workspace, &Workspace::input_moved, this, &ResultBook::follow_move);
}

const SavedResult* ResultBook::find(Count id) const {
  const auto found = std::ranges::find(entries_, id, &Entry::id);
  return found != entries_.end() ? &found->result : nullptr;
}

const SavedResult* ResultBook::latest_run(const std::string& page) const {
  const auto found = std::find_if(entries_.rbegin(), entries_.rend(), [&](const Entry& entry) {
    return entry.result.page == page && entry.result.run;
  });
  return found != entries_.rend() ? &found->result : nullptr;
}

void ResultBook::record(SavedResult result) {
  if (workspace_.lacks_source() && reads_source(result)) return;
  const bool is_kept = result.is_kept;
  bool is_stored = false;
  std::erase_if(entries_, [&](const Entry& entry) {
    const bool gives_way = !is_kept && !entry.result.is_kept && entry.result.page == result.page;
    is_stored = is_stored || (gives_way && entry.is_stored);
    return gives_way;
  });
  if (is_kept || std::ranges::none_of(
                     entries_, [&](const Entry& entry) { return have_same_content(entry.result, result); }))
    entries_.push_back({next_id_++, std::move(result), is_stored});
  announce(is_kept);
}

void ResultBook::keep(Count id) {
  for (Entry& entry : entries_) entry.result.is_kept = entry.result.is_kept || entry.id == id;
  announce(true);
}

void ResultBook::remove(Count id) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.id == id; });
  announce(true);
}

void ResultBook::make_latest(Count id) {
  std::ranges::stable_partition(entries_, [&](const Entry& entry) { return entry.id != id; });
  announce(false);
}

void ResultBook::adopt(std::vector<SavedResult> results) {
  entries_.clear();
  for (SavedResult& result : results) {
    for (const OpenedLinks::Trouble& trouble : workspace_.troubles()) {
      if (trouble.message.empty() || !reads_source(result)) continue;
      if (!trouble.is_missing && !result.is_kept) keep_as_outdated(result);
      result.is_kept = true;
    }
    entries_.push_back({next_id_++, std::move(result), true});
  }
  announce(true);
}

void ResultBook::mark_stored() {
  for (Entry& entry : entries_) entry.is_stored = true;
}

void ResultBook::follow_source() {
  const Link before = std::exchange(source_, workspace_.links()[kSourceLink]);
  if (before == source_) return;
  const auto is_outdated = [](const Entry& entry) {
    return !entry.result.is_kept && reads_source(entry.result);
  };
  std::erase_if(entries_, [&](const Entry& entry) { return is_outdated(entry) && !entry.is_stored; });
  for (Entry& entry : entries_) {
    if (!is_outdated(entry)) continue;
    if (before.spec == source_.spec) keep_as_outdated(entry.result);
    entry.result.is_kept = true;
  }
  announce(false);
}

void ResultBook::follow_move(const std::string& from, const std::string& to) {
  for (Entry& entry : entries_) {
    for (SavedTable& table : entry.result.tables)
      table.command =
          with_paths(table.command, [&](const std::string& path) { return path == from ? to : path; });
  }
  announce(true);
}

void ResultBook::announce(bool of_kept) {
  ++revision_;
  if (of_kept) ++kept_revision_;
  Q_EMIT changed();
}

}  // namespace quantscope::ui
