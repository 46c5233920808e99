// All that a workspace's file holds. Paths here are absolute; in the file they are relative to it.
#pragma once

#include "engine/core/rules.h"
#include "engine/results/table.h"
#include "engine/workspace/command_words.h"
#include "engine/workspace/links.h"

namespace quantscope {

struct SavedChoices {
  Links links;
  Words formats;
  std::vector<std::size_t> colours;  // one for each format
  std::size_t current_format = 0;
  Rules rules;
  std::string backend = "auto";
  std::optional<std::string> tensor;

  bool operator==(const SavedChoices&) const = default;
};

struct SavedTable {
  std::string name;
  Words command;  // that gives it
  Table table;    // with no columns where the command gives none
};

struct SavedRun;

struct SavedResult {
  std::string page;     // by its command's words, such as "ste train"
  std::string made;     // in ISO 8601
  std::string made_by;  // a version of QuantScope
  std::string finding;
  std::string notes;
  bool is_kept = false;                 // or else its page's next result takes its place
  std::vector<SavedTable> tables;       // at least one
  std::shared_ptr<const SavedRun> run;  // of a page that has a Run button
  Links inputs;                         // as they were then
};

// Made now, by this version.
SavedResult new_result(std::string page);

struct SavedWorkspace {
  SavedChoices choices;
  std::string page;
  std::map<std::string, PageSettings> settings;  // by page
  std::vector<SavedResult> results;
  std::string copy_of;  // in a copy for recovery, the user's own file, if there is one
};

void change_paths(SavedResult& result, const PathChange& change);
void change_paths(SavedWorkspace& workspace, const PathChange& change);

}  // namespace quantscope
