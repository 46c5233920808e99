// All that a workspace's file holds. Paths are absolute here, and relative to the file within it.
#pragma once

#include "engine/results/figure_style.h"
#include "engine/workspace/links.h"

namespace quantscope {

// What all pages share.
struct SavedChoices {
  Links links;
  Words formats;
  std::vector<std::size_t> colours;  // One for each format.
  std::size_t current_format = 0;
  Rules rules;
  std::string backend = "auto";
  std::optional<std::string> tensor;

  bool operator==(const SavedChoices&) const = default;
};

// A page's controls as text. They are named after the fields of its command, or else by words of the page's
// own.
using PageSettings = Arguments;

struct SavedResult {
  SharedResult result;       // It has at least one table.
  std::string made;          // In ISO 8601.
  std::string made_by;       // A version of QuantScope.
  bool is_kept = false;      // Otherwise its page's next result takes its place.
  bool is_abridged = false;  // It lacks some of the figures that its command gives.
  Links inputs;              // As they were then.
  // The absolute folders of its files as they were then, each ending in a slash. Its text may spell them out,
  // and a report removes them, even after the files have moved.
  Words folders;

  [[nodiscard]] const Invocation& command() const { return result->tables.front().command; }
  // The name of the command whose page shows it.
  [[nodiscard]] const std::string& page() const;
  // Whether it is a finished run, which its page can draw again without running.
  [[nodiscard]] bool is_run() const;
  // Says what it is of and when it was made, such as "gpt2 · 4 bits · 2026-12-26 10:04".
  [[nodiscard]] std::string origin() const;
  // Says how its inputs differ from these, or returns an empty string.
  [[nodiscard]] std::string caveat(const Links& open) const;
};

// Made now, by this version.
SavedResult new_result(SharedResult result);

struct SavedWorkspace {
  SavedChoices choices;
  std::string page;
  std::map<std::string, PageSettings> settings;  // By page.
  std::vector<SavedResult> results;
  std::string copy_of;  // In a copy for recovery, the user's own file, if there is one.
  FigureStyles figure_styles;
};

// Returns the paths of the result's inputs, and those in its commands.
Words paths_in(const SavedResult& saved);
// Returns the result's `folders` and those in which its files are now, a folder after all that lie within it.
Words folders_of(const SavedResult& saved);
void change_paths(SavedResult& saved, const PathChange& change);
void change_paths(SavedWorkspace& workspace, const PathChange& change);

}  // namespace quantscope
