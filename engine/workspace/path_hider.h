// Takes the folders out of the paths in a result's text, so that a report can be shared.
#pragma once

#include <set>

#include "engine/workspace/saved_workspace.h"

namespace quantscope {

class PathHider {
 public:
  // The text may name files where they were before the workspace moved, and version 1 did not record those
  // folders. They are then found in the text, by the names of the files in them.
  explicit PathHider(const SavedResult& saved);

  // For text that may hold a tensor's name, which can look like a path. Only known paths are shortened.
  [[nodiscard]] std::string known(std::string text) const;
  // For notes, in which all that looks like an absolute path is one.
  [[nodiscard]] std::string any(const std::string& text) const;

 private:
  void find_folders(const std::string& text, const Words& names);

  std::set<std::string, std::greater<>> folders_;  // A folder comes after all that lie within it.
};

}  // namespace quantscope
