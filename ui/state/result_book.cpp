#include "ui/state/result_book.h"

#include <algorithm>

#include <cmath>

namespace quantscope::ui {
namespace {

// A file has no NaN, but an empty cell.
bool are_equal_cells(const Cell& a, const Cell& b) {
  const auto is_empty = [](const Cell& cell) {
    return cell.index() == 0 || std::isnan(number_in(cell).value_or(0));
  };
  return a == b || (is_empty(a) && is_empty(b));
}

bool are_equal_tables(const NamedTable& a, const NamedTable& b) {
  const std::size_t width = a.table.columns.size();
  if (a.command != b.command || a.table.rows != b.table.rows || width != b.table.columns.size()) return false;
  for (std::size_t i = 0; i < a.table.rows * width; ++i) {
    if (!are_equal_cells(a.table.cell(i / width, i % width), b.table.cell(i / width, i % width)))
      return false;
  }
  return true;
}

bool have_same_content(const SavedResult& a, const SavedResult& b) {
  return a.inputs == b.inputs && a.result->finding == b.result->finding &&
         are_equal_tables(a.result->tables.front(), b.result->tables.front());
}

}  // namespace

ResultBook::ResultBook(const Workspace& workspace) : workspace_(workspace) {
  connect(&workspace, &Workspace::links_changed, this, &ResultBook::follow_links);
  connect(&workspace, &Workspace::input_moved, this, &ResultBook::follow_move);
}

const SavedResult* ResultBook::find(Count id) const {
  const auto found = std::ranges::find(entries_, id, &Entry::id);
  return found != entries_.end() ? &found->saved : nullptr;
}

const SavedResult* ResultBook::latest_run(const std::string& page) const {
  const auto found = std::find_if(entries_.rbegin(), entries_.rend(), [&](const Entry& entry) {
    return entry.saved.page() == page && entry.saved.is_run();
  });
  return found != entries_.rend() ? &found->saved : nullptr;
}

void ResultBook::record(SavedResult result) {
  result.inputs = links_used_by(result.command(), workspace_.links());
  if (!result.is_kept && !has_open_inputs(result)) return;
  const bool is_kept = result.is_kept;
  bool is_stored = false;
  std::erase_if(entries_, [&](const Entry& entry) {
    // A comparison answers another question than the formats do, so it leaves their result in place.
    const bool gives_way = !is_kept && !entry.saved.is_kept && entry.saved.page() == result.page() &&
                           entry.saved.inputs[kComparedLink].spec == result.inputs[kComparedLink].spec;
    is_stored = is_stored || (gives_way && entry.is_stored);
    return gives_way;
  });
  if (is_kept || std::ranges::none_of(
                     entries_, [&](const Entry& entry) { return have_same_content(entry.saved, result); }))
    entries_.push_back({next_id_++, std::move(result), is_stored});
  announce(is_kept);
}

void ResultBook::keep(Count id) {
  for (Entry& entry : entries_) entry.saved.is_kept = entry.saved.is_kept || entry.id == id;
  announce(true);
}

void ResultBook::remove(Count id) {
  const auto found = std::ranges::find(entries_, id, &Entry::id);
  if (found == entries_.end()) return;
  removed_.push_back(std::move(*found));
  entries_.erase(found);
  announce(true);
}

void ResultBook::put_back() {
  if (removed_.empty()) return;
  entries_.push_back(std::move(removed_.back()));
  entries_.back().saved.is_kept = true;
  removed_.pop_back();
  announce(true);
}

void ResultBook::make_latest(Count id) {
  std::ranges::stable_partition(entries_, [&](const Entry& entry) { return entry.id != id; });
  announce(false);
}

void ResultBook::adopt(std::vector<SavedResult> results) {
  entries_.clear();
  removed_.clear();
  for (SavedResult& result : results) entries_.push_back({next_id_++, std::move(result), true});
  follow_links();
  announce(true);
}

void ResultBook::add_stored(SavedResult result) {
  entries_.push_back({next_id_++, std::move(result), true});
  announce(true);
}

void ResultBook::mark_stored() {
  for (Entry& entry : entries_) entry.is_stored = true;
}

bool ResultBook::has_open_inputs(const SavedResult& result) const {
  return std::ranges::all_of(kLinkRoles, [&](LinkRole role) {
    const Link& used = result.inputs[role];
    return used.spec.empty() || (used == workspace_.links()[role] && !workspace_.troubles()[role].is_missing);
  });
}

void ResultBook::follow_links() {
  const auto is_outdated = [this](const Entry& entry) {
    return !entry.saved.is_kept && !has_open_inputs(entry.saved);
  };
  std::erase_if(entries_, [&](const Entry& entry) { return is_outdated(entry) && !entry.is_stored; });
  for (Entry& entry : entries_) entry.saved.is_kept = entry.saved.is_kept || is_outdated(entry);
  announce(false);
}

void ResultBook::follow_move(LinkRole role, const std::string& digest, const std::string& from,
                             const std::string& to) {
  for (Entry& entry : entries_) {
    if (entry.saved.inputs[role].digest == digest)
      change_paths(entry.saved, [&](const std::string& path) { return path == from ? to : path; });
  }
  announce(true);
}

void ResultBook::announce(bool of_kept) {
  ++revision_;
  if (of_kept) ++kept_revision_;
  Q_EMIT changed();
}

}  // namespace quantscope::ui
